"""How cases compare with their baseline: scaling if it names a count, and plain gains otherwise."""

from collections.abc import Iterator, Sequence

from perfstudy.analysis.baselines import BaselinePair, Curve, curve_label
from perfstudy.analysis.cases import CaseResult
from perfstudy.analysis.findings.finding import Finding, Topic
from perfstudy.analysis.statistics import FEWEST, jointly
from perfstudy.analysis.study import Analysis
from perfstudy.formatting import assignments, better, counted, margin, percent, span, times
from perfstudy.spec.selector import described

POOR_EFFICIENCY = 0.7

Pair = tuple[CaseResult, CaseResult]
Pairs = dict[tuple[str, str], list[Pair]]  # by the names of the two sides


def find(analysis: Analysis) -> Iterator[Finding]:
    yield from _scaling(analysis.curves)
    if any(len(ranking.ranked) != 2 for ranking in analysis.rankings):  # two cases need only their ranking
        yield from _gains(Topic.BASELINE, _baseline_pairs(analysis))
    yield from _gains(Topic.MACHINES, _machine_pairs(analysis))


def _scaling(curves: list[Curve]) -> Iterator[Finding]:
    falls: list[tuple[Curve, int]] = []
    others: dict[tuple[object, ...], list[BaselinePair]] = {}
    for curve in curves:
        last = curve[-1]
        if (index := next((n for n, pair in enumerate(curve) if _poor(pair)), None)) is not None:
            falls.append((curve, index))
        elif last.size > last.base_size:
            key = (last.case.application, last.case.rules.scaling, last.base_size, _count(last))
            others.setdefault(key, []).append(last)
    if falls:
        curve, index = min(falls, key=lambda fall: (fall[1], _efficiency(fall[0][fall[1]])))
        pair, label = curve[index], curve_label(curve)
        text = f"{pair.case.rules.scaling.capitalize()} scaling{f' with {label}' * bool(label)} falls off "
        text += f"at {_count(pair)}: the efficiency is {percent(_efficiency(pair))}"
        if index and curve[index - 1].case is not pair.baseline:
            text += f", after {percent(_efficiency(curve[index - 1]))} at {_count(curve[index - 1])}"
        if pair is not curve[-1]:
            text += f", and ends at {percent(_efficiency(curve[-1]))} on {_count(curve[-1])}"
        more = f" It falls off in {len(falls):,} of the {len(curves):,} series." if falls[1:] else ""
        yield Finding(Topic.SCALING_FALLS, f"{text}.{more}")
    for (application, kind, start, end), ends in others.items():
        efficiency = span(map(_efficiency, ends), percent)
        gain = span((speedup.value for last in ends if (speedup := last.speedup())), times)
        result = f"speeds up {gain}, an" if kind == "strong" else "keeps a weak-scaling"
        part = f" in {len(ends):,} of {len(curves):,} series" if len(ends) < len(curves) else ""
        few = any(min(last.case.result.n, last.baseline.result.n) < FEWEST for last in ends)
        clear = all(last.case.beats(last.baseline) or last.baseline.beats(last.case) for last in ends)
        noise = " Noise could explain that." * (kind == "strong" and not clear)
        doubt = " There are too few repeats for an interval." if few else noise
        text = f"From {start} to {end}, {application} {result} efficiency of {efficiency}{part}.{doubt}"
        yield Finding(Topic.SCALING, text)


def _poor(pair: BaselinePair) -> bool:
    efficiency = pair.efficiency()
    interval = efficiency and efficiency.interval
    return bool(pair.size > pair.base_size and interval and interval[1] < POOR_EFFICIENCY)


def _efficiency(pair: BaselinePair) -> float:
    efficiency = pair.efficiency()
    assert efficiency is not None  # every point of a curve has one
    return efficiency.value


def _count(pair: BaselinePair) -> str:
    noun = pair.resource.removesuffix("s")
    return counted(pair.size, "GPU" if noun == "gpu" else noun)


def _baseline_pairs(analysis: Analysis) -> Pairs:
    pairs: Pairs = {}
    for case, pair in analysis.baselines.items():
        if not pair.resource and case is not pair.baseline:
            selector = case.rules.baseline
            name = assignments({name: case.attributes[name] for name in selector if name in case.attributes})
            pairs.setdefault((name, described(selector)), []).append((case, pair.baseline))
    return pairs


def _machine_pairs(analysis: Analysis) -> Pairs:
    """Pair each case with the same case on the first machine that has it."""
    first: dict[object, CaseResult] = {}
    pairs: Pairs = {}
    for case in analysis.cases:
        if case.correct and "machine" not in case.rules.baseline:
            values = frozenset(item for item in case.label_values.items() if item[0] != "machine")
            other = first.setdefault((values, case.merit, case.unit, case.higher_is_better), case)
            if other.machine != case.machine:
                pairs.setdefault((case.machine, other.machine), []).append((case, other))
    return pairs


def _gains(topic: Topic, groups: Pairs) -> Iterator[Finding]:
    confidence = jointly(sum(map(len, groups.values())))
    for (name, other), every in groups.items():
        pairs = [pair for pair in every if min(case.result.n for case in pair) >= FEWEST]
        ahead = [(case, base) for case, base in pairs if case.beats(base, confidence)]
        behind = [(base, case) for case, base in pairs if base.beats(case, confidence)]
        word = better(every[0][0].unit)
        verdicts = [
            (f"{_margins(ahead)}{word}", len(ahead)),
            (f"{_margins(behind)}{'slower' if word == 'faster' else 'worse'}", len(behind)),
            ("within noise", len(pairs) - len(ahead) - len(behind)),
        ]
        parts = [
            verdict + (f" in {count:,}" if count < len(pairs) else " in all" * (count > 1))
            for verdict, count in verdicts
            if count
        ]
        if parts:
            total = f"{' of' * (len(parts) > 1)} {len(pairs):,} comparisons" if len(pairs) > 1 else ""
            yield Finding(topic, f"Against {other}, {name} is {', and '.join(parts)}{total}.")


def _margins(pairs: Sequence[Pair]) -> str:
    gains = [gain.value for winner, loser in pairs if (gain := winner.gain_over(loser))]
    return f"{span(gains, margin)} " if gains else ""
