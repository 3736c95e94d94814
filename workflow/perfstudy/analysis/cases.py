"""A study's runs, gathered into cases."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from perfstudy.analysis import statistics
from perfstudy.analysis.statistics import CONFIDENCE, Ratio, Sample
from perfstudy.formatting import assignments
from perfstudy.results.outcomes import CaseKey, RunResult
from perfstudy.spec.judging import Status
from perfstudy.spec.names import PLAIN

WORST_FIRST: tuple[Status, ...] = (
    *("wrong", "failed", "timeout", "unreadable", "blocked", "interrupted"),
    *("pending", "skipped", "passed"),
)


def worst(runs: Iterable[RunResult]) -> RunResult:
    """The run that speaks for a series: a surprise comes before an expected failure."""
    return min(runs, key=lambda run: (run.acceptable, WORST_FIRST.index(run.status)))


class CaseResult:
    """One combination of values on one machine, with its plain repeats and its runs under tools."""

    def __init__(self, runs: Sequence[RunResult]) -> None:
        self.runs = runs
        self.plain = [run for run in runs if run.plain]
        first = (self.plain or runs)[0]
        self.key, self.rules = first.case, first.rules
        self.machine, self.application = first.manifest.machine, first.entry.application
        self.place = {"machine": self.machine, "application": self.application, **first.entry.variables}
        self.attributes = {**first.attributes, "tool": PLAIN}
        self.merit = str(self.rules.merit(self.attributes))
        self.distinction: dict[str, str] = {}  # the part of `place` that tells it from the other cases
        self._samples: dict[str, Sample | None] = {}

    @property
    def label(self) -> str:
        return self.label_without(())

    def label_without(self, names: Iterable[str]) -> str:
        """For where the context already gives some of its values."""
        left = {name: value for name, value in self.distinction.items() if name not in names}
        return assignments(left) or self.application

    @property
    def unit(self) -> str:
        return self.rules.unit(self.merit)

    @property
    def higher_is_better(self) -> bool:
        return self.rules.higher_is_better(self.merit)

    @cached_property
    def status(self) -> Status:
        """Of its plain runs, if it has any."""
        return worst(self.plain or self.runs).status

    @cached_property
    def correct(self) -> bool:
        """Whether it may be ranked. One wrong repeat casts doubt on the others."""
        return self.sample() is not None and all(run.status != "wrong" for run in self.plain)

    def sample(self, metric: str = "") -> Sample | None:
        """Over its passed plain runs. The default is its figure of merit."""
        metric = metric or self.merit
        if metric not in self._samples:
            self._samples[metric] = self._sample(metric, "passed")
        return self._samples[metric]

    @property
    def result(self) -> Sample:
        """The figure of merit of a correct case."""
        sample = self.sample()
        assert sample is not None
        return sample

    @cached_property
    def wrong_result(self) -> Sample | None:
        """The figure of merit that its wrong runs claim."""
        return self._sample(self.merit, "wrong")

    def beats(self, other: "CaseResult", confidence: float = CONFIDENCE) -> bool:
        """Whether it is the better beyond noise. Both are correct."""
        return statistics.exceeds(*self.oriented(self.result, other.result), confidence)

    def gain_over(
        self, other: "CaseResult", metric: str = "", confidence: float = CONFIDENCE
    ) -> Ratio | None:
        """How many times better it is."""
        metric = metric or self.merit
        mine, theirs = self.sample(metric), other.sample(metric)
        if mine is None or theirs is None:
            return None
        return statistics.ratio(*self.oriented(mine, theirs, metric), confidence)

    def oriented(self, mine: Sample, theirs: Sample, metric: str = "") -> tuple[Sample, Sample]:
        """In the order in which the first is the larger if `mine` is the better."""
        return (mine, theirs) if self.rules.higher_is_better(metric or self.merit) else (theirs, mine)

    def _sample(self, metric: str, status: Status) -> Sample | None:
        values = [run.metrics[metric] for run in self.plain if run.status == status and metric in run.metrics]
        return statistics.sample_of(values) if values else None


def cases_of(runs: Iterable[RunResult]) -> list[CaseResult]:
    grouped: dict[CaseKey, list[RunResult]] = {}
    for run in runs:
        grouped.setdefault(run.case, []).append(run)
    cases = [CaseResult(group) for group in grouped.values()]
    shared = [name for name in varying(case.place for case in cases) if name in ("machine", "application")]
    for application in dict.fromkeys(case.application for case in cases):
        own = [case for case in cases if case.application == application]
        names = dict.fromkeys([*shared, *telling([case.place for case in own])])
        for case in own:
            case.distinction = {name: case.place[name] for name in names if name in case.place}
    return cases


def varying(places: Iterable[Mapping[str, str]]) -> dict[str, list[str]]:
    """The names that take several values, each with those values in the study's order."""
    values: dict[str, dict[str, None]] = {}
    for place in places:
        for name, value in place.items():
            values.setdefault(name, {})[value] = None
    return {name: list(seen) for name, seen in values.items() if len(seen) > 1}


def follows(name: str, leaders: Sequence[str], places: Iterable[Mapping[str, str]]) -> bool:
    """Whether the values of the leaders always settle that of `name`."""
    seen: dict[tuple[str | None, ...], str | None] = {}
    return all(
        seen.setdefault(tuple(map(place.get, leaders)), place.get(name)) == place.get(name)
        for place in places
    )


def telling(places: Sequence[Mapping[str, str]]) -> list[str]:
    """The names that vary, less the nodes, GPUs and toolchain where these only follow others."""
    names = list(varying(places))
    for name, leaders in (
        ("nodes", ["machine", "ranks", "threads", "gpus"]),
        ("gpus", ["ranks"]),
        ("toolchain", ["machine"]),
    ):
        if name in names and follows(name, leaders, places):
            names.remove(name)
    return names
