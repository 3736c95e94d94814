"""A study's runs, gathered into cases."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from functools import cached_property
from itertools import combinations

from perfstudy.analysis import statistics
from perfstudy.analysis.references import reference_checks
from perfstudy.analysis.statistics import CONFIDENCE, Ratio, Sample
from perfstudy.formatting import assignments, told_apart
from perfstudy.results.grouping import determined_by, grouped, varying
from perfstudy.results.numbers import Place
from perfstudy.results.outcomes import RunResult
from perfstudy.spec.judging import Status
from perfstudy.spec.names import PER_NODE, PLAIN
from perfstudy.spec.selector import selects
from perfstudy.spec.tree import Text
from perfstudy.store import conditions
from perfstudy.store.conditions import NODE, SOFTWARE, Differences
from perfstudy.store.placement import Rank, ranks_of

WORST_FIRST: tuple[Status, ...] = (
    *("wrong", "failed", "timeout", "unreadable", "blocked", "interrupted"),
    *("pending", "skipped", "passed"),
)


def worst(runs: Iterable[RunResult]) -> RunResult:
    """Return the run with the worst status. Any unexpected failure is worse than an expected one."""
    return min(runs, key=lambda run: (run.acceptable, WORST_FIRST.index(run.status)))


class RunGroup:
    """A case's plain repeats, or its runs under one tool."""

    def __init__(self, case: "CaseResult", tool: str, runs: list[RunResult]) -> None:
        self.case, self.tool, self.runs, self.worst = case, tool, runs, worst(runs)
        self.status = self.worst.status
        self.with_status = sum(run.status == self.status for run in runs)


class CaseResult:
    """One combination of values on one machine, with its plain repeats and its runs under tools."""

    def __init__(self, runs: Sequence[RunResult], tool_label: Callable[[RunResult], str]) -> None:
        self.runs = runs
        self.plain = [run for run in runs if run.plain]
        self.groups = {tool: RunGroup(self, tool, own) for tool, own in grouped(runs, tool_label).items()}
        self.status = worst(self.plain or runs).status
        first = (self.plain or runs)[0]
        self.rules, self.machine, self.application = (
            first.rules,
            first.manifest.machine,
            first.entry.application,
        )
        self.key = first.key.plain
        self.identity = self.key.values
        self.experiment = id(first.manifest), first.entry.rules
        pooled = [run for run in self.plain if run.pooled] or [run for run in self.plain if run.readings]
        self.conditions = max(pooled, key=lambda run: run.started).conditions if pooled else {}
        # For each kind of condition, the cases that share this key should share the condition.
        self.scopes: dict[tuple[str, ...], object] = {(*NODE, "env"): self.machine}
        for kinds, software in zip([("compiler",), (*SOFTWARE,)], first.entry.software, strict=False):
            self.scopes[kinds] = self.machine, self.application, software
        self.label_values: dict[str, str] = {}  # what tells it from the other cases, shortened
        self.attributes = {**first.attributes, "tool": PLAIN}
        self.checks = reference_checks(runs)
        self._samples: dict[tuple[str, Status], Sample | None] = {}
        self.is_primary = True  # False for a view by another metric
        # A case that passes only sometimes is not ranked either.
        self.is_flaky = any(run.status in ("failed", "timeout", "unreadable") for run in self.plain)
        self._rank_by(str(self.rules.merit(self.attributes)))

    def _rank_by(self, metric: str) -> None:
        self.merit, self.unit = metric, self.rules.unit(metric)
        self.higher_is_better = self.rules.higher_is_better(metric)
        self.targets = [
            check.reference.value for check in self.checks if (check.metric, check.at) == (metric, None)
        ]
        # One wrong repeat casts doubt on the others, so that the case is not ranked.
        self.correct = bool(self.sample()) and all(run.status != "wrong" for run in self.plain)
        self.measured = self.correct or bool(self.sample(status="wrong"))

    def by_metric(self, metric: str) -> "CaseResult":
        """Return a view of this case with another figure of merit."""
        if metric == self.merit:
            return self
        view = copy(self)
        vars(view).pop("result", None)
        view.is_primary = False
        view._rank_by(str(metric))
        return view

    def other_views(self) -> list["CaseResult"]:
        """Return a view for each further metric that states `better`."""
        others = (name for name in self.rules.judged if name != self.merit and self.rules.is_single(name))
        return [
            self.by_metric(name)
            for name in others
            if selects(self.rules.metrics[Text(name)].when, self.attributes)
        ]

    @property
    def label(self) -> str:
        return self.label_without(())

    def label_without(self, names: Iterable[str]) -> str:
        left = {name: value for name, value in self.label_values.items() if name not in names}
        return assignments(left) or self.application

    def label_with(self, names: Iterable[str]) -> str:
        return assignments(
            {
                name: self.label_values.get(name, self.attributes[name])
                for name in names
                if name in self.attributes
            }
        )

    def sample(self, metric: str = "", status: Status = "passed") -> Sample | None:
        """Summarise a metric, by default the figure of merit, over the plain runs with this status."""
        metric = metric or self.merit
        if (metric, status) not in self._samples:
            found = (
                run.value(metric)
                for run in self.plain
                if run.status == status and (run.pooled or status != "passed")
            )
            values = [value for value in found if value is not None]
            self._samples[metric, status] = statistics.sample_of(values) if values else None
        return self._samples[metric, status]

    @property
    def is_contender(self) -> bool:
        """In a search, only a case that was measured again can be called the best."""
        return not self.rules.search or len(self.plain) > self.rules.search.repeats

    def is_known_within(self, fraction: float, looks: int) -> bool:
        """Whether the median's interval is that narrow, if it has to hold at each of several looks."""
        bounds = statistics.sample_of(self.result.values, statistics.jointly(looks)).interval
        middle = self.result.median
        return bounds is not None and all(abs(bound - middle) <= fraction * abs(middle) for bound in bounds)

    def values(self, first: int = 0, last: int | None = None) -> list[float]:
        """Return the figure of merit of these repeats, in their order."""
        return [run.readings[self.merit][None] for run in self.plain[first:last] if run.pooled]

    @cached_property
    def series(self) -> dict[str, dict[Place, Sample]]:
        """Each point of each series over the pooled repeats. A case that is not correct has none."""
        values: dict[str, dict[Place, list[float]]] = {}
        for run in (run for run in self.plain if run.pooled and self.correct):
            for metric, points in run.readings.items():
                for at, value in points.items():
                    if at is not None:
                        values.setdefault(metric, {}).setdefault(at, []).append(value)
        return {
            name: {at: statistics.sample_of(v) for at, v in values[name].items()}
            for name in map(str, self.rules.metrics)
            if name in values
        }

    @cached_property
    def placement(self) -> tuple[Rank, ...]:
        """Where the ranks of the newest run that knows it landed."""
        records = (
            run.outcome.attempt.record
            for run in sorted(self.runs, key=lambda run: (run.plain, run.started), reverse=True)
            if run.outcome.attempt
        )
        return next((ranks_of(record) for record in records if record["placement"]), ())

    @cached_property
    def result(self) -> Sample:
        """The figure of merit of a measured case. If the case is not correct, its wrong runs supply it."""
        sample = self.sample(status="passed" if self.correct else "wrong")
        assert sample is not None
        return sample

    @property
    def cost(self) -> float:
        """The median result, signed so that lower is better."""
        return -self.result.median if self.higher_is_better else self.result.median

    def differences(self, other: "CaseResult") -> Differences:
        """Return the conditions in which two cases differ, although the study asks for the same."""
        if self.conditions == other.conditions:
            return {}
        shared = [
            kind for kinds, key in self.scopes.items() if other.scopes.get(kinds) == key for kind in kinds
        ]
        return conditions.differences(*(conditions.only(case.conditions, shared) for case in (self, other)))

    def beats(self, other: "CaseResult", confidence: float = CONFIDENCE) -> bool:
        """Whether this case is better than the other by more than noise."""
        larger, smaller = (self, other) if self.higher_is_better else (other, self)
        return not self.differences(other) and statistics.exceeds(larger.result, smaller.result, confidence)

    def gain_over(
        self, other: "CaseResult", metric: str = "", confidence: float = statistics.CONFIDENCE
    ) -> Ratio | None:
        """Return how many times better this case is than the other."""
        metric = metric or self.merit
        mine, theirs = self.sample(metric), other.sample(metric)
        if mine is None or theirs is None or self.differences(other):
            return None
        top, bottom = (mine, theirs) if self.rules.higher_is_better(metric) else (theirs, mine)
        return statistics.ratio(top, bottom, confidence)


def cases_of(runs: Sequence[RunResult]) -> list[CaseResult]:
    swept = varying(run.entry.tool_variables for run in runs)

    def tool_label(run: RunResult) -> str:
        values = {name: value for name, value in run.entry.tool_variables.items() if name in swept}
        return f"{run.entry.tool} {assignments(values)}".rstrip()

    cases = [CaseResult(own, tool_label) for own in grouped(runs, lambda run: run.key.plain).values()]
    shared = [name for name in varying(case.identity for case in cases) if name in ("machine", "application")]
    for own in grouped(cases, lambda case: case.application).values():
        names = [*shared, *label_names(own)]
        short = {
            name: told_apart(case.identity[name] for case in own if name in case.identity) for name in names
        }
        for case in own:
            case.label_values = {
                name: short[name][case.identity[name]] for name in names if name in case.identity
            }
    return cases


def mismatch(cases: Sequence[CaseResult]) -> tuple[CaseResult, CaseResult] | None:
    """Find two cases whose conditions differ for a reason outside the study."""
    distinct: dict[object, dict[object, CaseResult]] = defaultdict(dict)
    for case in cases:
        for kinds, key in case.scopes.items():
            distinct[kinds, key].setdefault(frozenset(conditions.only(case.conditions, kinds).items()), case)
    pairs = (pair for group in distinct.values() for pair in combinations(group.values(), 2))
    return next(((first, second) for first, second in pairs if first.differences(second)), None)


def label_names(cases: Sequence[CaseResult]) -> list[str]:
    """Return the names that vary, but not derived ones, nodes, GPUs or a toolchain that others determine."""
    identities = [case.identity for case in cases]
    causes = {"nodes": ["machine", "ranks", "threads", "gpus"], "gpus": ["ranks"], "toolchain": ["machine"]}
    names = list(varying(identities))
    derived = {name for case in cases for name in case.rules.derived}
    chosen = [name for name in names if name not in derived and name != "nodes"]
    causes |= dict.fromkeys(derived, chosen) | {
        PER_NODE: ["ranks", "nodes"] if "nodes" in names else ["ranks"]
    }
    for name in sorted(names, key=lambda name: name == PER_NODE):
        if name in causes and determined_by(name, [n for n in causes[name] if n in names], identities):
            names.remove(name)
    return names
