"""Reasons to doubt the figures: noise, repeats made under different conditions, and warnings."""

from collections.abc import Iterator

from perfstudy.analysis import statistics
from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.case_results import CaseResult, mismatch
from perfstudy.analysis.duels import Duel
from perfstudy.analysis.findings.finding import Finding, Topic
from perfstudy.formatting import counted, number, percent, shortened, span
from perfstudy.store import conditions

NOISY = 0.05  # a case is noisy if both its scatter and its median's uncertainty exceed this


def find(analysis: Analysis) -> Iterator[Finding]:
    yield from _noise([case for case in analysis.cases if case.correct])
    yield from _mixed(analysis)
    if shared := sum(
        run.conditions.get("concurrent") == "true" for run in analysis.results.runs if run.pooled
    ):
        text = f"`concurrent` was on for {counted(shared, 'run')}: each had cores of its own, but could share"
        yield Finding(Topic.CONCURRENT, f"{text} caches, memory bandwidth and clock speed with others.")
    warnings = (warning for manifest in analysis.results.manifests for warning in manifest.warnings)
    yield from (Finding(Topic.WARNING, shortened(warning, 400)) for warning in dict.fromkeys(warnings))


def noisy(case: CaseResult) -> bool:
    result = case.result
    if not (result.interval and result.scatter > NOISY):
        return False
    return max(abs(bound / result.median - 1) for bound in result.interval) > NOISY


def _noise(correct: list[CaseResult]) -> Iterator[Finding]:
    if not (found := [case for case in correct if noisy(case)]):
        return
    case = max(found, key=lambda case: case.result.scatter)
    subject = f"{len(found):,} of {len(correct):,} cases are noisy, most of all {case.label}"
    seen = f", with a load of {loads(case)} as they started" if loads(case) else ""
    goal = f"fix its median to ±{100 * NOISY:.0f} %"
    if repeats := repeats_needed(case):
        advice = f"About {repeats} repeats would {goal}; only the new ones would run"
    else:
        advice = f"Even {statistics.MOST_ADVISED} repeats would not {goal}"
    extent = f"{span(case.result.values, number)} {case.unit}".rstrip()
    text = (
        f"{subject if found[1:] else f'{case.label} is noisy'}: its {case.result.n} repeats scatter by "
        f"{percent(case.result.scatter)} ({extent}){seen}. {advice}."
    )
    yield Finding(Topic.NOISE, text)


def _mixed(analysis: Analysis) -> Iterator[Finding]:
    advice = "`--rerun stale` redoes the older runs."
    if pair := mismatch([case for case in analysis.cases if case.measured]):
        what = conditions.described(pair[0].differences(pair[1]).items())
        text = f"{pair[0].label} and {pair[1].label} differ in their {what}, which the study did not ask for."
        yield Finding(Topic.MIXED, f"{text} No such cases are compared. {advice}")
    if duel := next((duel for duel in analysis.across_machines if _sources_differ(duel)), None):
        text = (
            f"{duel.other.machine} and {duel.case.machine} ran different sources of {duel.case.application}"
        )
        yield Finding(Topic.MIXED, f"{text}, so a gap between them may be the program's. Run both again.")
    apart = {
        case: [run for run in case.plain if run.status == "passed" and not run.pooled]
        for case in analysis.cases
    }
    if mixed := [case for case, runs in apart.items() if runs]:
        case = mixed[0]
        what = conditions.described(
            conditions.differences(apart[case][0].conditions, case.conditions).items()
        )
        more = f" The same goes for {counted(len(mixed) - 1, 'more case')}." if mixed[1:] else ""
        text = f"The repeats of {case.label} differ in their {what}, so its median leaves out"
        yield Finding(Topic.MIXED, f"{text} {counted(len(apart[case]), 'older run')}.{more} {advice}")


def _sources_differ(duel: Duel) -> bool:
    """A `path` source goes by its content, since a commit may not show an edit."""
    first, second = (case.plain[0].outcome.attempt for case in (duel.case, duel.other))
    pairs = ((first.record[key], second.record[key]) for key in ("content", "commit") if first and second)
    return next((ours != theirs for ours, theirs in pairs if ours and theirs), False)


def loads(case: CaseResult) -> str:
    """Return the range of the machine's load as the repeats started, or ""."""
    found = (
        run.outcome.attempt.record.number("load") for run in case.plain if run.pooled and run.outcome.attempt
    )
    known = [load for load in found if load is not None]
    return span(known, lambda load: f"{load:.1f}") if known else ""


def repeats_needed(case: CaseResult) -> int | None:
    return statistics.repeats_to_narrow(case.result, NOISY)
