"""How far cases scale from a baseline that names a count."""

from collections.abc import Iterator, Sequence

from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.findings.finding import Finding, Topic
from perfstudy.analysis.speedups import BaselinePair, Curve, curve_label
from perfstudy.analysis.statistics import FEWEST
from perfstudy.grouping import grouped

_POOR_EFFICIENCY = 0.7


def find(analysis: Analysis) -> Iterator[Finding]:
    # Weak and strong scaling get findings of their own.
    for curves in grouped(analysis.curves, lambda curve: curve[0].case.rules.scaling).values():
        yield from _of_one_kind(curves)


def _of_one_kind(curves: Sequence[Curve]) -> Iterator[Finding]:
    falls: list[tuple[Curve, int]] = []  # each with the index of its first poor point
    ends: list[BaselinePair] = []  # of the other curves
    for curve in curves:
        if poor := [index for index, pair in enumerate(curve) if _is_poor(pair)]:
            falls.append((curve, poor[0]))
        elif curve[-1].size > curve[-1].base_size:
            ends.append(curve[-1])
    if falls:
        yield _earliest_fall(falls, len(curves))
    for alike in grouped(ends, _stretch).values():
        application = alike[0].case.application
        yield _reach(alike, [curve for curve in curves if curve[0].case.application == application])


def _stretch(pair: BaselinePair) -> object:
    return pair.case.application, pair.resource, pair.base_size, pair.size


def _earliest_fall(falls: Sequence[tuple[Curve, int]], total: int) -> Finding:
    curve, index = min(falls, key=lambda fall: (fall[1], _efficiency(fall[0][fall[1]])))
    pair, before = curve[index], curve[index - 1] if index else None
    facts = {
        "resource": pair.resource,
        "size": pair.size,
        "efficiency": _efficiency(pair),
        "curve": curve_label(curve),
        "before": before if before and before.estimate is not pair.baseline else None,
        "end": None if pair is curve[-1] else curve[-1],
        "count": len(falls),
        "total": total,
    }
    return Finding(Topic.SCALING_FALLS, [pair.case], facts, evidence=[pair])


def _reach(ends: Sequence[BaselinePair], curves: Sequence[Curve]) -> Finding:
    """`curves` are all of the application's. One among several is named."""
    own = [curve for curve in curves if curve[-1] in ends]
    sides = [(pair.estimate, pair.baseline) for pair in ends]
    facts = {
        "resource": ends[0].resource,
        "base_size": ends[0].base_size,
        "size": ends[0].size,
        "speedups": [pair.speedup.value for pair in ends if pair.speedup],
        "efficiencies": [*map(_efficiency, ends)],
        "total": len(curves),
        "curve": curve_label(own[0]) if len(own) == 1 and len(curves) > 1 else "",
        "has_few_repeats": any(min(one.result.n, other.result.n) < FEWEST for one, other in sides),
        "is_beyond_noise": all(one.beats(other) or other.beats(one) for one, other in sides),
    }
    return Finding(Topic.SCALING, [pair.case for pair in ends], facts, evidence=ends)


def _is_poor(pair: BaselinePair) -> bool:
    interval = pair.efficiency.interval if pair.efficiency else None
    return bool(pair.size > pair.base_size and interval and interval[1] < _POOR_EFFICIENCY)


def _efficiency(pair: BaselinePair) -> float:
    assert pair.efficiency is not None  # every point of a curve has one
    return pair.efficiency.value
