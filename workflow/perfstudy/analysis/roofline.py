"""A profile's kernels and loops against the most that the hardware can do."""

from dataclasses import dataclass

from perfstudy.analysis.profiled import Profiled
from perfstudy.formatting import quantity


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
    profile: Profiled
    region: str
    intensity: float  # FLOP/byte
    gflops: float
    roofs: tuple[Roof, ...]

    @property
    def roof(self) -> Roof | None:
        """The nearest roof above the point."""
        above = (roof for roof in self.roofs if roof.limit(self.intensity) >= self.gflops)
        return min(above, key=lambda roof: roof.limit(self.intensity), default=None)

    @property
    def attained(self) -> float | None:
        return self.gflops / self.roof.limit(self.intensity) if self.roof else None


def points_of(profile: Profiled) -> list[RooflinePoint]:
    """Return a point for each region with a rate and an intensity, the longest region first."""
    rates, intensities = _counters(profile, "gflops_per_s"), _counters(profile, "intensity")
    order = {region.name: index for index, (region, _) in enumerate(profile.hotspots)}
    regions = sorted((name for name in rates if name in intensities), key=lambda n: order.get(n, len(order)))
    roofs = _roofs(profile) if regions else ()
    return [
        RooflinePoint(profile, name or "the whole run", intensities[name], rates[name], roofs)
        for name in regions
    ]


def _counters(profile: Profiled, name: str) -> dict[str, float]:
    return {entry.region: entry.value for entry in profile.counters if entry.name == name and entry.value > 0}


def _roofs(profile: Profiled) -> tuple[Roof, ...]:
    """Return the roofs that the tool measured, or else the peaks in the machine's file."""
    memory, compute = _counters(profile, "roof_gbytes_per_s"), _counters(profile, "roof_gflops_per_s")
    node = profile.run.manifest.node
    # The peaks of a node with GPUs are those of its GPUs, and a kernel runs on one.
    if bool(node.gpus) == bool(profile.regions("gpu")) or node.gpus is None:
        if not memory and node.peak_gbytes_per_s:
            memory = {"memory": node.peak_gbytes_per_s / (node.gpus or 1)}
        if not compute and node.peak_gflops:
            compute = {"compute": node.peak_gflops / (node.gpus or 1)}
    return (
        *(Roof(name, rate, memory=True) for name, rate in memory.items()),
        *(Roof(name, rate, memory=False) for name, rate in compute.items()),
    )
