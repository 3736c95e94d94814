"""Compares two tables of measurements, case by case and point by point."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from perfstudy.analysis.compare import significance
from perfstudy.analysis.compare.change import Change, Verdict
from perfstudy.analysis.statistics import jointly, sample_of
from perfstudy.formatting import Phrase, labeller
from perfstudy.results.grouping import varying
from perfstudy.results.matching import same_cases, settings_of, without
from perfstudy.results.measurements import Measurement, Measurements, Series, counted_values
from perfstudy.results.outcomes import WORST_FIRST
from perfstudy.spec.case_key import CaseKey
from perfstudy.spec.judging import WALL_TIME, MetricNotes, Status
from perfstudy.spec.names import PLAIN

# Chooses among the metrics that both sides have of a case. They come in the study's order.
MetricChoice = Callable[[Sequence[MetricNotes]], Sequence[MetricNotes]]


def first(metrics: Sequence[MetricNotes]) -> Sequence[MetricNotes]:
    return metrics[:1]


def ranked(metrics: Sequence[MetricNotes]) -> Sequence[MetricNotes]:
    """The first, and each that states `better`."""
    return [*metrics[:1], *(metric for metric in metrics[1:] if metric.states_better)]


def declared(metrics: Sequence[MetricNotes]) -> Sequence[MetricNotes]:
    """Also those that do not state `better`, such as an error norm."""
    return [metric for metric in metrics if metric.name != WALL_TIME] or metrics


def named(name: str) -> MetricChoice:
    return lambda metrics: [metric for metric in metrics if metric.name == name]


@dataclass(frozen=True)
class Comparison:
    changes: list[Change]
    only_old: list[str]  # the labels of the cases that one side lacks
    only_new: list[str]

    @property
    def regressions(self) -> int:
        """A series counts once, however many of its points are worse."""
        return len({(change.new, change.metric.name) for change in self.changes if change.is_regression})


def compare(
    old: Measurements,
    new: Measurements,
    paired: Sequence[int] = (),
    threshold: float = 0,
    gated: MetricChoice = ranked,
    shown: MetricChoice | None = None,
    counterparts: Mapping[CaseKey, CaseKey] | None = None,
) -> Comparison:
    """Judge the new side against the old. All verdicts on gated metrics hold together.

    For runs that were made in pairs, `paired` has the numbers of pairs at which they are looked at.
    The metrics that are only `shown` are judged too, but cannot be a regression.
    `counterparts` gives each new case its old one; by default that is the same case.
    """
    if counterparts is None:
        counterparts = same_cases(old.cases, new.cases)
    label = labels_for(old.cases, new.cases)
    found: list[tuple[Change, dict[int, float], dict[int, float]]] = []
    for key, old_key in counterparts.items():
        runs = _worst(old.runs_of(old_key)), _worst(new.runs_of(key))
        statuses = runs[0].status, runs[1].status
        change = Change(old_key, key, label(key), statuses, "unfinished")
        if statuses == ("passed", "passed"):
            if key.tool == PLAIN:  # a profiled run's time is partly the tool's
                found += _numbers(change, old.of(old_key), new.of(key), gated, shown or gated)
        elif statuses != ("skipped", "skipped"):
            reason = runs[0].reason if statuses[1] == "passed" else runs[1].reason
            found.append((replace(change, verdict=_by_status(*statuses), reason=reason), {}, {}))

    # Among many numbers, or at many looks, one would otherwise seem changed by chance.
    tested = [change.is_gated for change, before, after in found if before and after]
    looks = len(paired) or 1
    confidence = {True: jointly(looks * sum(tested)), False: jointly(looks * len(tested))}
    changes = [_tested(*each, paired, threshold, confidence[each[0].is_gated]) for each in found]
    matched = set(counterparts.values())
    return Comparison(
        changes,
        [label(key) for key in old.cases if key not in matched],
        [label(key) for key in new.cases if key not in counterparts],
    )


def labels_for(old: Sequence[CaseKey], new: Sequence[CaseKey]) -> Callable[[CaseKey], str]:
    """Return a function that names a case alike on both sides."""
    hidden = ["tool", *settings_of(old, new)]
    by_values = labeller(varying(without(key.values, hidden) for key in (*old, *new)))

    def label(key: CaseKey) -> str:
        case = by_values(key.values) or key.application
        return case if key.tool == PLAIN else Phrase(case, " under ", key.tool)

    return label


def _worst(runs: Sequence[Measurement]) -> Measurement:
    return min(runs, key=lambda run: WORST_FIRST.index(run.status))


def _by_status(old: Status, new: Status) -> Verdict:
    if {old, new} & {"pending", "skipped"}:
        return "unfinished"
    if old == "passed":
        return "broken"
    return "mended" if new == "passed" else "failing"


def _numbers(
    case: Change,
    old: Mapping[str, Series],
    new: Mapping[str, Series],
    gated: MetricChoice,
    shown: MetricChoice,
) -> Iterator[tuple[Change, dict[int, float], dict[int, float]]]:
    """Yield a change for each number that is to be compared, with each side's values by repeat."""
    shared = []
    for name, series in new.items():
        then, now = _notes_of(old.get(name, {})), _notes_of(series)
        if then and now:
            shared.append(replace(now, states_better=then.states_better or now.states_better))
    in_gate, in_view = gated(shared), shown(shared)
    for metric in (each for each in shared if each in in_gate or each in in_view):
        for place in {**old[metric.name], **new[metric.name]}:
            before, after = (counted_values(side[metric.name].get(place, ())) for side in (old, new))
            if before or after:
                verdict: Verdict = "unfinished" if after or metric.is_ragged else "lost"
                change = replace(
                    case, verdict=verdict, metric=metric, place=place, is_gated=metric in in_gate
                )
                yield change, before, after


def _notes_of(series: Series) -> MetricNotes | None:
    """Return None if no run gave the metric."""
    return next((row.metric for rows in series.values() for row in rows if row.value is not None), None)


def _tested(
    change: Change,
    before: Mapping[int, float],
    after: Mapping[int, float],
    looks: Sequence[int],
    threshold: float,
    confidence: float,
) -> Change:
    if looks and (turns := [(before[repeat], after[repeat]) for repeat in before if repeat in after]):
        return significance.paired(change, turns, looks, threshold, confidence)
    if not looks and before and after:
        old, new = sample_of(before.values()), sample_of(after.values())
        return significance.independent(change, old, new, threshold, confidence)
    return change
