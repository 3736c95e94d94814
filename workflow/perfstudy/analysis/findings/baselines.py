"""How cases stand to their baseline: scaling where it names a count, and plain gains elsewhere."""

from collections.abc import Iterator, Sequence

from perfstudy.analysis.baselines import Sibling, scaling_series, series_label
from perfstudy.analysis.cases import CaseResult
from perfstudy.analysis.findings.finding import Finding, Topic
from perfstudy.analysis.statistics import FEWEST, jointly
from perfstudy.analysis.study import Analysis
from perfstudy.formatting import assignments, better, counted, margin, percent, span, times
from perfstudy.spec.selector import described

POOR_EFFICIENCY = 0.7

Pair = tuple[CaseResult, CaseResult]


def find(analysis: Analysis) -> Iterator[Finding]:
    yield from _scaling(scaling_series(analysis.siblings.values()))
    if any(len(ranking.ranked) != 2 for ranking in analysis.rankings):  # else the ranking has said it all
        yield from _gains(Topic.BASELINE, _baseline_pairs(analysis))
    yield from _gains(Topic.MACHINES, _machine_pairs(analysis))


def _scaling(every: list[list[Sibling]]) -> Iterator[Finding]:
    falls: list[tuple[list[Sibling], int]] = []
    others: dict[tuple[object, ...], list[Sibling]] = {}
    for series in every:
        last = series[-1]
        if (index := next((n for n, member in enumerate(series) if _poor(member)), None)) is not None:
            falls.append((series, index))
        elif last.size(last.case) > last.size(last.baseline):
            key = (last.case.application, last.case.rules.scaling, last.size(last.baseline), _count(last))
            others.setdefault(key, []).append(last)
    if falls:
        series, index = min(falls, key=lambda fall: (fall[1], _efficiency(fall[0][fall[1]])))
        member, label = series[index], series_label(series)
        text = f"{member.case.rules.scaling.capitalize()} scaling{f' with {label}' * bool(label)} falls off "
        text += f"at {_count(member)}: the efficiency is {percent(_efficiency(member))}"
        if index and series[index - 1].case is not member.baseline:
            text += f", after {percent(_efficiency(series[index - 1]))} at {_count(series[index - 1])}"
        if member is not series[-1]:
            text += f", and ends at {percent(_efficiency(series[-1]))} on {_count(series[-1])}"
        more = f" It falls off in {len(falls):,} of the {len(every):,} series." if falls[1:] else ""
        yield Finding(Topic.SCALING_FALLS, f"{text}.{more}")
    for (application, kind, start, end), ends in others.items():
        efficiency = span(map(_efficiency, ends), percent)
        gain = span((speedup.value for last in ends if (speedup := last.speedup())), times)
        result = (
            f"speeds up {gain}, an efficiency of"
            if kind == "strong"
            else "keeps a weak-scaling efficiency of"
        )
        part = f" in {len(ends):,} of {len(every):,} series" if len(ends) < len(every) else ""
        few = any(min(last.case.result.n, last.baseline.result.n) < FEWEST for last in ends)
        vague = kind == "strong" and not all(_differs(last) for last in ends)
        doubt = " There are too few repeats for an interval." if few else " Noise could explain that." * vague
        yield Finding(
            Topic.SCALING, f"From {start} to {end}, {application} {result} {efficiency}{part}.{doubt}"
        )


def _differs(member: Sibling) -> bool:
    return member.case.beats(member.baseline) or member.baseline.beats(member.case)


def _poor(member: Sibling) -> bool:
    efficiency = member.efficiency()
    grown = member.size(member.case) > member.size(member.baseline)
    return bool(grown and efficiency and efficiency.interval and efficiency.interval[1] < POOR_EFFICIENCY)


def _efficiency(member: Sibling) -> float:
    efficiency = member.efficiency()
    assert efficiency is not None  # of every member of a scaling series
    return efficiency.value


def _count(member: Sibling) -> str:
    noun = member.resource.removesuffix("s")
    return counted(member.size(member.case), "GPU" if noun == "gpu" else noun)


def _baseline_pairs(analysis: Analysis) -> dict[tuple[str, str], list[Pair]]:
    pairs: dict[tuple[str, str], list[Pair]] = {}
    for case, sibling in analysis.siblings.items():
        if not sibling.resource and case is not sibling.baseline:
            selector = case.rules.baseline
            name = assignments({name: case.attributes[name] for name in selector if name in case.attributes})
            pairs.setdefault((name, described(selector)), []).append((case, sibling.baseline))
    return pairs


def _machine_pairs(analysis: Analysis) -> dict[tuple[str, str], list[Pair]]:
    """Each case with the same on the first machine that has it."""
    first: dict[object, CaseResult] = {}
    pairs: dict[tuple[str, str], list[Pair]] = {}
    for case in analysis.cases:
        if case.correct and "machine" not in case.rules.baseline:
            values = frozenset(item for item in case.distinction.items() if item[0] != "machine")
            other = first.setdefault((values, case.merit, case.unit, case.higher_is_better), case)
            if other.machine != case.machine:
                pairs.setdefault((case.machine, other.machine), []).append((case, other))
    return pairs


def _gains(topic: Topic, groups: dict[tuple[str, str], list[Pair]]) -> Iterator[Finding]:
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
