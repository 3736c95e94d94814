"""Cases, kernels and loops against the most that the hardware can do."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from perfstudy.analysis.case_results import CaseResult, cases_of
from perfstudy.analysis.profiled import Profiled
from perfstudy.formatting import quantity
from perfstudy.results.collect import collect
from perfstudy.results.outcomes import Results
from perfstudy.spec import units
from perfstudy.spec.errors import InputError
from perfstudy.spec.judging import WALL_TIME
from perfstudy.spec.rules import MetricNotes
from perfstudy.store import manifest

STUDY = "roofs"  # that measures them
WHOLE_RUN = "the whole run"
AMOUNTS = {"flops": "FLOP", "bytes": "B"}  # the metrics that put a case on the roofline, with their units
# The keys of a node, which are also the metrics of that study.
_PEAKS = {"memory": "peak_gbytes_per_s", "compute": "peak_gflops"}


@dataclass(frozen=True)
class Roof:
    name: str
    rate: float  # GB/s for a memory roof, else GFLOP/s
    memory: bool

    @property
    def rate_text(self) -> str:
        return quantity(self.rate, "GB/s" if self.memory else "GFLOP/s")

    def limit(self, intensity: float) -> float:
        return self.rate * intensity if self.memory else self.rate


@dataclass(frozen=True)
class RooflinePoint:
    case: CaseResult
    source: str  # the tool, or the metric that gives the time
    region: str
    intensity: float  # FLOP/byte
    gflops: float
    roofs: tuple[Roof, ...]

    @property
    def roof(self) -> Roof | None:
        """The nearest roof above it. With one roof of each kind, the lower counts even if it is passed."""
        if len({roof.memory for roof in self.roofs}) < len(self.roofs):
            roofs = [roof for roof in self.roofs if roof.limit(self.intensity) >= self.gflops]
        else:
            roofs = [*self.roofs]
        return min(roofs, key=lambda roof: roof.limit(self.intensity), default=None)

    @property
    def attained(self) -> float | None:
        return self.gflops / self.roof.limit(self.intensity) if self.roof else None


def roofline_points(
    results: Results, cases: Sequence[CaseResult], profiles: Sequence[Profiled]
) -> list[RooflinePoint]:
    """Return the regions of the profiles, and then the cases that have the metrics for it."""
    cases = [case for case in cases if AMOUNTS.keys() <= {metric.name for metric in case.metrics}]
    profiles = [profile for profile in profiles if _counters(profile, "intensity")]
    measured = _measured_roofs(results) if cases or profiles else []
    points = [point for profile in profiles for point in _points_of(profile, measured)]
    return [*points, *filter(None, (_point_of(case, measured) for case in cases))]


def _measured_roofs(results: Results) -> list[CaseResult]:
    """Return the correct cases of the study that measures roofs, if it is in the same results folder."""
    folder = results.folder.parent / STUDY
    with suppress(InputError):
        if manifests := manifest.read_all(folder):
            return [case for case in cases_of(collect(folder, manifests)) if case.merit.correct]
    return []


def _points_of(profile: Profiled, measured: Sequence[CaseResult]) -> list[RooflinePoint]:
    """Return a point for each region with a rate and an intensity, the longest region first."""
    rates, intensities = _counters(profile, "gflops_per_s"), _counters(profile, "intensity")
    order = {region.name: index for index, (region, _) in enumerate(profile.hotspots)}
    regions = sorted((name for name in rates if name in intensities), key=lambda n: order.get(n, len(order)))
    roofs = _roofs_of_profile(profile, measured) if regions else ()
    return [
        RooflinePoint(profile.case, profile.tool, name or WHOLE_RUN, intensities[name], rates[name], roofs)
        for name in regions
    ]


def _point_of(case: CaseResult, measured: Sequence[CaseResult]) -> RooflinePoint | None:
    """Place a case by its metrics. Without a time among them, the wall time counts."""
    time = case.longest_time() or case.rules.notes(WALL_TIME)
    seconds = _median(case, time) * (units.factor(time.unit, "s") or 1)
    amounts = [_amount(case, name, seconds) for name in AMOUNTS]
    if min(seconds, *amounts) <= 0:
        return None
    flops, moved = amounts
    roofs = _roofs_of_case(case, measured)
    return RooflinePoint(case, time.name, WHOLE_RUN, flops / moved, flops / seconds / 1e9, roofs)


def _median(case: CaseResult, metric: MetricNotes) -> float:
    estimate = case.estimate(metric)
    return estimate.result.median if metric.is_single and estimate.correct else 0.0


def _amount(case: CaseResult, name: str, seconds: float) -> float:
    """Return a run's operations or bytes, from their count or their rate. 0 if the unit is of neither."""
    for metric in case.metrics:
        if metric.name == name:
            unit = metric.unit or AMOUNTS[name]
            if per_second := units.factor(unit, f"{AMOUNTS[name]}/s"):
                return _median(case, metric) * (per_second * seconds)
            return _median(case, metric) * (units.factor(unit, AMOUNTS[name]) or 0)
    return 0.0


def _counters(profile: Profiled, name: str) -> dict[str, float]:
    return {entry.region: entry.value for entry in profile.counters if entry.name == name and entry.value > 0}


def _roofs_of_profile(profile: Profiled, measured: Sequence[CaseResult]) -> tuple[Roof, ...]:
    """Return the roofs that the tool measured, or else the machine's."""
    memory, compute = _counters(profile, "roof_gbytes_per_s"), _counters(profile, "roof_gflops_per_s")
    node = profile.run.manifest.node
    rates: dict[str, float] = {}
    # The peaks of a node with GPUs are those of its GPUs, and a kernel runs on one.
    if bool(node.gpus) == bool(profile.regions("gpu")) or node.gpus is None:
        peaks = {name: getattr(node, key) for name, key in _PEAKS.items()}
        rates = {name: peak / (node.gpus or 1) for name, peak in peaks.items() if peak}
    if not profile.regions("gpu"):
        rates = _measured_rates(profile.case, measured) | rates
    return (
        *(Roof(name, rate, True) for name, rate in (memory or _only(rates, "memory")).items()),
        *(Roof(name, rate, False) for name, rate in (compute or _only(rates, "compute")).items()),
    )


def _only(rates: Mapping[str, float], name: str) -> dict[str, float]:
    return {name: rates[name]} if name in rates else {}


def _roofs_of_case(case: CaseResult, measured: Sequence[CaseResult]) -> tuple[Roof, ...]:
    """Return the roofs of the cores or GPUs that it has. One core may take most of a node's bandwidth."""
    node, gpus, nodes = case.runs[0].manifest.node, case.key.count("gpus"), case.key.count("nodes")
    rates = {} if gpus else _measured_rates(case, measured)
    if bool(node.gpus) == bool(gpus):
        whole = gpus / node.gpus if node.gpus else nodes
        part = min(whole, case.key.cores / node.cores) if node.cores and not gpus else whole
        peaks = {"memory": whole * (node.peak_gbytes_per_s or 0), "compute": part * (node.peak_gflops or 0)}
        rates |= {name: rate for name, rate in peaks.items() if rate}
    return tuple(Roof(name, rates[name], name == "memory") for name in _PEAKS if name in rates)


def _measured_rates(case: CaseResult, measured: Sequence[CaseResult]) -> dict[str, float]:
    """A rate grows with the cores until it is that of the whole nodes."""
    cpu = case.conditions.get("cpu")
    own = [each for each in measured if each.machine == case.machine and each.conditions.get("cpu") == cpu]
    cores, nodes, rates = case.key.cores, case.key.count("nodes"), {}
    for name, key in _PEAKS.items():
        peaks = {each.key.cores: _median(each, m) for each in own for m in each.metrics if m.name == key}
        if peaks and all(peaks.values()):
            fewest, most = min(peaks), max(peaks)
            rates[name] = min(cores * peaks[fewest] / fewest, max(nodes, cores / most) * peaks[most])
    return rates
