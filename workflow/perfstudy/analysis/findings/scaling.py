"""How far cases scale from a baseline that names a count."""

from collections.abc import Iterator

from perfstudy.analysis import claims
from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.baselines import BaselinePair, Curve, curve_label
from perfstudy.analysis.findings.finding import Finding, Topic
from perfstudy.analysis.statistics import FEWEST
from perfstudy.formatting import counted, percent, span, times

POOR_EFFICIENCY = 0.7


def find(analysis: Analysis) -> Iterator[Finding]:
    curves = analysis.curves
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
        yield Finding(Topic.SCALING_FALLS, f"{text}.{more}", claim=claims.scales_alike([pair]))
    for (application, kind, start, end), ends in others.items():
        efficiency = span(map(_efficiency, ends), percent)
        gain = span((speedup.value for last in ends if (speedup := last.speedup())), times)
        part = f" in {len(ends):,} of {len(curves):,} series" if len(ends) < len(curves) else ""
        few = any(min(last.case.result.n, last.baseline.result.n) < FEWEST for last in ends)
        clear = all(last.case.beats(last.baseline) or last.baseline.beats(last.case) for last in ends)
        verbs = (
            ("speeds up", "keeps") if not few and (clear or kind == "weak") else ("may speed up", "may keep")
        )
        result = f"{verbs[0]} {gain}, an" if kind == "strong" else f"{verbs[1]} a weak-scaling"
        doubt = ", but noise could explain that" * (kind == "strong" and not clear)
        doubt = ", but there are too few repeats to tell" if few else doubt
        text = f"From {start} to {end}, {application} {result} efficiency of {efficiency}{part}{doubt}."
        yield Finding(Topic.SCALING, text, claim=claims.scales_alike(ends))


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
