"""Compares two tables of measurements, case by case and point by point."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from perfstudy.analysis.compare import significance
from perfstudy.analysis.compare.change import Change, Verdict
from perfstudy.analysis.statistics import jointly, sample_of
from perfstudy.formatting import Phrase
from perfstudy.grouping import varying
from perfstudy.labels import Labels
from perfstudy.results.matching import same_cases, settings_of, without
from perfstudy.results.measurements import (
    Measurement,
    Measurements,
    Series,
    counted_values,
    excused,
    geometric_means,
    given_in,
    shared_places,
)
from perfstudy.results.outcomes import WORST_FIRST
from perfstudy.spec import units
from perfstudy.spec.case_key import CaseKey
from perfstudy.spec.judging import WALL_TIME, Status
from perfstudy.spec.names import PLAIN
from perfstudy.spec.rules import MetricNotes, merit_of

# Chooses among the metrics that either side has of a case. They come in the study's order.
MetricChoice = Callable[[Sequence[MetricNotes]], Sequence[MetricNotes]]


def declared(metrics: Sequence[MetricNotes]) -> Sequence[MetricNotes]:
    """All of the study's own, even an error norm. `wall_time` serves only if there is none."""
    return [metric for metric in metrics if metric.name != WALL_TIME] or metrics


def ranked(metrics: Sequence[MetricNotes]) -> Sequence[MetricNotes]:
    """The first, and each that states `better` or a threshold."""
    return [*metrics[:1], *(each for each in metrics[1:] if each.states_better or each.threshold is not None)]


def judged(metrics: Sequence[MetricNotes]) -> Sequence[MetricNotes]:
    """The first, and each whose direction is known."""
    return [*metrics[:1], *(metric for metric in metrics[1:] if metric.is_judged)]


def first(metrics: Sequence[MetricNotes]) -> Sequence[MetricNotes]:
    """Of those that can regress: the first, the first whose direction is known, and each with a threshold."""
    able = [metric for metric in judged(metrics) if metric.can_regress]
    leading = [*able[:1], *[metric for metric in able if metric.is_judged][:1]]
    return [metric for metric in able if metric in leading or metric.threshold is not None]


def of_a_gate(metrics: Sequence[MetricNotes]) -> Sequence[MetricNotes]:
    """Those whose direction is known, and the figure of merit unless another states `better`."""
    merit = None if any(metric.states_better for metric in metrics) else merit_of(metrics)
    return [metric for metric in metrics if metric.is_judged or metric == merit]


def named(name: str) -> MetricChoice:
    return lambda metrics: [metric for metric in metrics if metric.name == name]


class _Untested(NamedTuple):
    change: Change
    before: Mapping[int, float] = {}  # by repeat
    after: Mapping[int, float] = {}


@dataclass(frozen=True)
class Comparison:
    changes: list[Change]
    only_old: list[str]  # the labels of the cases that one side lacks
    only_new: list[str]

    @property
    def regressions(self) -> int:
        """A series counts once, however many of its points are worse."""
        return len({(change.new, change.metric.name) for change in self.changes if change.is_regression})

    @property
    def suspects(self) -> list[Change]:
        """The gated numbers that look worse, and have too few repeats to tell."""
        untested = (change for change in self.changes if change.verdict == "untested")
        return [change for change in untested if change.is_gated and change.looks_worse]


def compare(
    old: Measurements,
    new: Measurements,
    paired: Sequence[int] = (),
    threshold: float | None = None,
    gated: MetricChoice = ranked,
    shown: MetricChoice | None = None,
    required: MetricChoice = declared,
    counterparts: Mapping[CaseKey, CaseKey] | None = None,
    by_point: bool = True,
) -> Comparison:
    """Judge the new side against the old. All verdicts on gated metrics hold together.

    For runs that were made in pairs, `paired` has the numbers of pairs at which they are looked at.
    A metric's own threshold replaces this one. Without this one, every change beyond noise counts.
    The metrics that are only `shown` are judged too, but cannot be a regression.
    To lose one that is `required`, or a point of it, is a regression.
    `counterparts` gives each new case its old one; by default that is the same case.
    Unless it goes `by_point`, a series is compared only by its mean.
    """
    if counterparts is None:
        counterparts = same_cases(old.cases, new.cases)
    label = labels_for(old.cases, new.cases)
    found: list[_Untested] = []
    for key, old_key in counterparts.items():
        then, now = old.of(old_key), new.of(key)
        then, now = excused(then, given_in(now)), excused(now, given_in(then))
        runs = _worst(then), _worst(now)
        statuses = runs[0].status, runs[1].status
        case = Change(old_key, key, label(key), statuses, "unfinished")
        if statuses not in (("passed", "passed"), ("skipped", "skipped")):
            reason = runs[0].reason if statuses[1] == "passed" else runs[1].reason
            found.append(_Untested(replace(case, verdict=_by_status(*statuses), reason=reason)))
        if _have_numbers(case, then, now):
            found += _numbers(case, then, now, gated, shown or gated, required, by_point)

    # Among many numbers, or at many looks, one would otherwise seem changed by chance.
    tested = [each.change.is_gated for each in found if each.before and each.after]
    looks = len(paired) or 1
    confidence = {True: jointly(looks * sum(tested)), False: jointly(looks * len(tested))}
    changes = [_tested(each, paired, threshold, confidence[each.change.is_gated]) for each in found]
    matched = set(counterparts.values())
    return Comparison(
        changes,
        [label(key) for key in old.cases if key not in matched],
        [label(key) for key in new.cases if key not in counterparts],
    )


def labels_for(old: Sequence[CaseKey], new: Sequence[CaseKey]) -> Callable[[CaseKey], str]:
    """Return a function that names a case alike on both sides."""
    hidden = ["tool", *settings_of(old, new)]
    cases = [without(key.values, hidden) for key in (*old, *new)]
    labels, names = Labels(cases), varying(cases)

    def label(key: CaseKey) -> str:
        values = {name: key.values[name] for name in names if key.values.get(name)}
        case = labels.values(values) or key.application
        return case if key.tool == PLAIN else Phrase(case, " under ", key.tool)

    return label


def _worst(metrics: Mapping[str, Series]) -> Measurement:
    return min(metrics[WALL_TIME][None], key=lambda run: WORST_FIRST.index(run.status))


def _by_status(old: Status, new: Status) -> Verdict:
    if {old, new} & {"pending", "skipped"}:
        return "unfinished"
    if old == "passed":
        return "timeout" if new == "timeout" else "broken"
    return "mended" if new == "passed" else "failing"


def _have_numbers(case: Change, *sides: Mapping[str, Series]) -> bool:
    """One old run that failed, or a new one that is still to come, must not hide what the others show."""
    old, new = case.statuses
    if case.new.tool != PLAIN:  # a profiled run's time is partly the tool's
        return False
    if old == "wrong" or new not in ("passed", "pending"):
        return False
    return all(any(run.in_median for run in side[WALL_TIME][None]) for side in sides)


def _numbers(
    case: Change,
    old: Mapping[str, Series],
    new: Mapping[str, Series],
    gated: MetricChoice,
    shown: MetricChoice,
    required: MetricChoice,
    by_point: bool,
) -> Iterator[_Untested]:
    """Yield a change for each number that is to be compared, and for each that one side lacks."""
    then, now = _notes_in(old), _notes_in(new)
    metrics = now | {name: metric for name, metric in then.items() if name not in now}
    for name in then.keys() & now.keys():
        metrics[name] = replace(now[name], states_better=then[name].states_better or now[name].states_better)

    def chosen_by(choice: MetricChoice) -> set[str]:
        """A metric that was put in front must not push the old first one out of the gate."""
        orders = (sorted(own, key=lambda name: name == WALL_TIME) for own in (now | then, then | now))
        return {metric.name for order in orders for metric in choice([metrics[name] for name in order])}

    in_gate, in_view, kept = map(chosen_by, (gated, shown, required))
    for name, metric in metrics.items():
        is_judged = name in in_gate or name in in_view
        change = replace(case, metric=metric, is_gated=name in in_gate and metric.can_regress)
        loss = replace(change, verdict="lost", is_gated=name in kept and metric.can_regress)
        if not is_judged and name not in kept:
            continue
        if name not in then or name not in now:
            yield _Untested(loss if name in then else replace(change, verdict="new"))
            continue
        factor = units.factor(then[name].unit, metric.unit)
        if is_judged and factor is None:
            sides = (f'"{each.unit}"' if each.unit else "no unit" for each in (then[name], metric))
            yield _Untested(replace(change, verdict="incomparable", reason=" against ".join(sides)))
            continue
        for each in _points(change, loss, old[name], new[name], by_point):
            if is_judged or each.change.verdict != "untested":
                before = {repeat: units.scaled(value, factor or 1) for repeat, value in each.before.items()}
                yield each._replace(before=before)


def _points(change: Change, loss: Change, old: Series, new: Series, by_point: bool) -> Iterator[_Untested]:
    """Yield each point of one metric, and then the mean of a series."""
    change = replace(change, verdict="untested")
    if change.metric.is_ragged:
        loss = replace(loss, is_gated=False)
    for place in {**old, **new} if by_point else [None]:
        before, after = (counted_values(side.get(place, ())) for side in (old, new))
        if before and after:
            yield _Untested(replace(change, place=place), before, after)
        elif before:
            yield _Untested(replace(loss, place=place))
        elif after:
            yield _Untested(replace(change, verdict="new", place=place))
    if len(places := shared_places([old, new])) > 1:
        before, after = (counted_values(geometric_means(side, places)) for side in (old, new))
        if before and after:
            yield _Untested(replace(change, averaged=places), before, after)


def _notes_in(metrics: Mapping[str, Series]) -> dict[str, MetricNotes]:
    """Leave out those that no run gave."""
    given = given_in(metrics)
    return {name: next(iter(series.values()))[0].metric for name, series in metrics.items() if name in given}


def _tested(untested: _Untested, looks: Sequence[int], usual: float | None, confidence: float) -> Change:
    change, before, after = untested
    threshold = usual or 0
    if usual is not None and change.metric.threshold is not None:
        threshold = change.metric.threshold
    if looks and (turns := [(before[repeat], after[repeat]) for repeat in before if repeat in after]):
        return significance.paired(change, turns, looks, threshold, confidence)
    if not looks and before and after:
        old, new = sample_of(before.values()), sample_of(after.values())
        return significance.independent(change, old, new, threshold, confidence)
    return change
