"""A study's runs, gathered into cases."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import combinations

from perfstudy.analysis.estimates import Estimate
from perfstudy.analysis.nodes import Nodes
from perfstudy.analysis.references import ReferenceCheck, reference_checks
from perfstudy.formatting import Phrase, assignments
from perfstudy.grouping import determined_by, gathered, grouped, varying
from perfstudy.labels import Labels
from perfstudy.results.measurements import Series, geometric_means, shared_places
from perfstudy.results.numbers import Place
from perfstudy.results.outcomes import Results, RunResult, severity, worst
from perfstudy.spec import units
from perfstudy.spec.judging import WALL_TIME
from perfstudy.spec.names import PER_NODE, PLAIN
from perfstudy.spec.rules import MetricNotes, merit_of
from perfstudy.store import conditions
from perfstudy.store.conditions import FILE, NODE, SOFTWARE, Conditions, Differences
from perfstudy.store.placement import Rank, ranks_of

_MOST_FOLLOWED = 5000  # points of a series


class RunGroup:
    """A case's plain repeats, or its runs under one tool."""

    def __init__(self, case: "CaseResult", tool: str, runs: list[RunResult]) -> None:
        self.case, self.tool, self.runs, self.worst = case, tool, runs, worst(runs)
        self.status, self.values = self.worst.status, self.worst.key.values
        self.with_status = sum(run.status == self.status for run in runs)

    @property
    def failed_runs(self) -> list[RunResult]:
        """Those that ended and did not pass, the worst first."""
        return sorted((run for run in self.runs if run.status not in ("passed", "pending")), key=severity)

    @property
    def label(self) -> str:
        return (
            self.case.label if self.worst.plain else Phrase(self.case.label, " under ", self.worst.key.tool)
        )


class CaseResult:
    """One combination of values on one machine, with its plain repeats and its runs under tools."""

    def __init__(
        self,
        groups: Mapping[str, list[RunResult]],
        measurements: Mapping[str, Series],
        labels: Labels,
        telling_names: Sequence[str],
    ) -> None:
        self.groups = {tool: RunGroup(self, tool, runs) for tool, runs in groups.items()}
        self.runs = [run for runs in groups.values() for run in runs]
        self.plain = groups.get(PLAIN, [])
        self.status = worst(self.plain or self.runs).status
        self.has_wrong_run = any(run.status == "wrong" for run in self.plain)
        self.is_flaky = any(run.status in ("failed", "timeout", "unreadable") for run in self.plain)
        self._first = first = (self.plain or self.runs)[0]
        self.key, self.rules = first.key.plain, first.rules
        self.values, self.machine, self.application = self.key.values, self.key.machine, self.key.application
        self.attributes, self.labels = {**first.attributes, "tool": PLAIN}, labels
        self._telling_names = telling_names
        self.experiment = self.machine, first.entry.rules
        self.measurements = measurements
        self._estimates: dict[MetricNotes, Estimate] = {}
        self.peers, self.nodes = Peers([self]), Nodes([self])

    @cached_property
    def problem(self) -> dict[str, str]:
        """The values that define what it solves. With weak scaling, its counts are among them."""
        names = ["machine", "application", *self.rules.rank_within]
        if self.rules.scaling == "weak":
            names += self.rules.baseline
        return {str(name): self.values[name] for name in names if name in self.values}

    @cached_property
    def label_values(self) -> dict[str, str]:
        """What tells it from the other cases."""
        return self.short_values(name for name in self._telling_names if name in self.values)

    @cached_property
    def label(self) -> str:
        return self.label_without(())

    def label_without(self, names: Collection[str]) -> str:
        left = {name: value for name, value in self.label_values.items() if name not in names}
        return assignments(left) or self.application

    def label_with(self, names: Iterable[str]) -> str:
        return assignments(self.short_values(names))

    def short_values(self, names: Iterable[str]) -> dict[str, str]:
        known = {**self.attributes, **self.values}
        return {name: self.labels.value(name, known[name]) for name in names if name in known}

    @cached_property
    def metrics(self) -> list[MetricNotes]:
        return self.rules.metrics_of(self.attributes)

    @cached_property
    def merit(self) -> Estimate:
        """Its figure of merit."""
        return self.estimate(merit_of(self.metrics))

    def estimate(self, metric: MetricNotes) -> Estimate:
        """That of a series is its geometric mean, over the points that it shares with its peers."""
        if metric not in self._estimates:
            series = self.measurements.get(metric.name, {})
            if metric.is_single:
                self._estimates[metric] = Estimate(self, metric, None, series.get(None, ()))
            else:
                places = self.peers.shared_places(metric) or shared_places([series])
                means = geometric_means(series, places)
                self._estimates[metric] = Estimate(self, metric, None, means, places)
        return self._estimates[metric]

    def at(self, metric: MetricNotes, place: Place | None) -> Estimate | None:
        return self.estimate(metric) if place is None else self.series.get(metric, {}).get(place)

    def followed(self, metric: MetricNotes) -> dict[Place | None, Estimate]:
        """Return the numbers of a metric that get a trend. A very long series has one only as a whole."""
        points = self.series.get(metric, {})
        is_long = len(points) > _MOST_FOLLOWED
        found: dict[Place | None, Estimate] = {}
        if (metric.is_single or is_long) and self.estimate(metric).correct:
            found[None] = self.estimate(metric)
        if self.is_followed_by(metric) and not is_long:
            found.update(points.items())
        return found

    def is_followed_by(self, metric: MetricNotes) -> bool:
        """Whether a step in its trend is reported."""
        return metric.is_judged or self.is_ranked_by(metric)

    def is_ranked_by(self, metric: MetricNotes) -> bool:
        return metric.states_better or metric == self.merit.metric

    @cached_property
    def measured_series(self) -> dict[MetricNotes, dict[Place, Estimate]]:
        """The points of each series, also if the case is wrong."""
        found = {}
        for metric in self.metrics:
            rows = self.measurements.get(metric.name, {})
            points = {at: Estimate(self, metric, at, own) for at, own in rows.items() if at is not None}
            found[metric] = {at: point for at, point in points.items() if point.measured}
        return {metric: points for metric, points in found.items() if points}

    @cached_property
    def series(self) -> dict[MetricNotes, dict[Place, Estimate]]:
        """The points of each series. A case that is not correct has none."""
        return {} if self.has_wrong_run else self.measured_series

    @cached_property
    def checks(self) -> list[ReferenceCheck]:
        return reference_checks(self.runs)

    @property
    def is_contender(self) -> bool:
        """In a search, only a case that was measured again can be called the best."""
        return not self.rules.search or len(self.plain) > self.rules.search.repeats

    @cached_property
    def placement(self) -> tuple[Rank, ...]:
        """Where the ranks landed, in the newest run that knows it. A plain run comes first."""
        newest_first = sorted(self.runs, key=lambda run: (run.plain, run.started), reverse=True)
        records = (run.outcome.record for run in newest_first)
        return next((ranks_of(record) for record in records if record["placement"]), ())

    @cached_property
    def conditions(self) -> Conditions:
        """Those of its newest run that counts, or else that gave numbers."""
        runs = [run for run in self.plain if run.pooled] or [run for run in self.plain if run.readings]
        return max(runs, key=lambda run: run.started).conditions if runs else {}

    @cached_property
    def scopes(self) -> dict[tuple[str, ...], object]:
        """For some kinds of condition, a key. The cases that share the key should share those conditions."""
        scopes: dict[tuple[str, ...], object] = {(*NODE, "env"): self.machine, (FILE,): self.machine}
        for kinds, software in zip([("compiler",), (*SOFTWARE,)], self._first.entry.software, strict=False):
            scopes[kinds] = self.machine, self.application, software
        return scopes

    def longest_time(self) -> MetricNotes | None:
        """Return the metric that is closest to a whole run's time. A shorter one is of a part."""
        seconds = {
            metric: factor * self.estimate(metric).result.median
            for metric in self.metrics
            if metric.is_single and metric.name != WALL_TIME and not metric.higher_is_better
            if (factor := units.factor(metric.unit, "s")) and self.estimate(metric).correct
        }
        return max(seconds, key=seconds.__getitem__, default=None)

    def differences(self, other: "CaseResult") -> Differences:
        """Return the conditions in which two cases differ, although the study asks for the same."""
        if self.conditions == other.conditions:
            return {}
        shared = [
            kind for kinds, key in self.scopes.items() if other.scopes.get(kinds) == key for kind in kinds
        ]
        return conditions.differences(*(conditions.only(case.conditions, shared) for case in (self, other)))


class Peers:
    """The cases that solve one problem."""

    def __init__(self, cases: Sequence[CaseResult]) -> None:
        self._cases, self._places = cases, dict[str, tuple[Place, ...]]()

    def shared_places(self, metric: MetricNotes) -> tuple[Place, ...]:
        if metric.name not in self._places:
            correct = (case for case in self._cases if not case.has_wrong_run)
            self._places[metric.name] = shared_places(
                case.measurements.get(metric.name, {}) for case in correct
            )
        return self._places[metric.name]


def cases_of(
    results: Results, labels: Labels | None = None, whole: Results | None = None
) -> list[CaseResult]:
    """If the results are a part of a `whole`, the cases keep the labels that they have there."""
    every = (whole or results).runs
    labels = labels or Labels(key.values for key in {run.key for run in every})
    swept, names = varying(run.key.tool_variables for run in every), _names_by_application(every)

    def tool_label(run: RunResult) -> str:
        values = {name: value for name, value in run.key.tool_variables.items() if name in swept}
        return Phrase(run.key.tool, " ", labels.values(values)) if values else run.key.tool

    cases = [
        CaseResult(grouped(runs, tool_label), results.measurements.of(key), labels, names[key.application])
        for key, runs in grouped(results.runs, lambda run: run.key.plain).items()
    ]
    for alike in grouped(cases, lambda case: tuple(case.problem.items())).values():
        peers = Peers(alike)
        for case in alike:
            case.peers = peers
    for on_one_machine in grouped(cases, lambda case: case.machine).values():
        nodes = Nodes(on_one_machine)
        for case in on_one_machine:
            case.nodes = nodes
    return cases


def with_each_series(cases: Iterable[CaseResult]) -> Iterator[tuple[MetricNotes, list[CaseResult]]]:
    """Yield each series of each application, with the cases that have it."""
    pairs = (((case.application, metric), case) for case in cases for metric in case.series)
    for (_, metric), own in gathered(pairs).items():
        yield metric, own


def mismatch(cases: Iterable[CaseResult]) -> tuple[CaseResult, CaseResult] | None:
    """Find two cases whose conditions differ for a reason outside the study."""
    distinct: dict[object, dict[object, CaseResult]] = defaultdict(dict)
    for case in cases:
        for kinds, key in case.scopes.items():
            own = conditions.only(case.conditions, kinds)
            if kinds == (FILE,):  # each case may read another, so only the readers of one are paired
                for name, state in own.items():
                    distinct[name, key].setdefault(state, case)
            else:
                distinct[kinds, key].setdefault(frozenset(own.items()), case)
    pairs = (pair for group in distinct.values() for pair in combinations(group.values(), 2))
    return next(((first, second) for first, second in pairs if first.differences(second)), None)


def label_along(variable: str, cases: Sequence[CaseResult]) -> str:
    """Name the values that tell a curve along this variable from the other curves, if there are any."""
    changing = {variable, *varying(case.values for case in cases)}
    return assignments({name: v for name, v in cases[0].label_values.items() if name not in changing})


def label_names(cases: Sequence[CaseResult]) -> list[str]:
    derived = {name for case in cases for name in case.rules.derived}
    return _telling_names([case.values for case in cases], derived)


def _names_by_application(runs: Iterable[RunResult]) -> dict[str, list[str]]:
    """Return the names that the labels of each application's cases show."""
    by_case = grouped(runs, lambda run: run.key.plain)
    shared = [name for name in varying(key.values for key in by_case) if name in ("machine", "application")]
    names = {}
    for application, keys in grouped(by_case, lambda key: key.application).items():
        derived = {name for key in keys for name in by_case[key][0].rules.derived}
        names[application] = [*shared, *_telling_names([key.values for key in keys], derived)]
    return names


def _telling_names(cases: Sequence[Mapping[str, str]], derived: Collection[str]) -> list[str]:
    """Return the names that vary, but not derived ones, nodes, GPUs or a toolchain that others determine."""
    names = list(varying(cases))
    chosen = [name for name in names if name not in derived and name != "nodes"]
    causes = {"nodes": ["machine", "ranks", "threads", "gpus"], "gpus": ["ranks"], "toolchain": ["machine"]}
    causes |= dict.fromkeys(derived, chosen)
    causes[PER_NODE] = ["ranks", "nodes"]
    for name in sorted(names, key=lambda name: name == PER_NODE):
        if name in causes and determined_by(name, [each for each in causes[name] if each in names], cases):
            names.remove(name)
    return names
