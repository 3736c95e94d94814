"""Reasons to doubt the figures: noise, repeats made under different conditions, and warnings."""

from collections.abc import Iterator

from perfstudy.analysis import statistics
from perfstudy.analysis.cases import CaseResult
from perfstudy.analysis.findings.finding import Finding, Topic
from perfstudy.analysis.study import Analysis
from perfstudy.formatting import counted, listing, number, percent, shortened, span
from perfstudy.store.record import Record

NOISY = 0.05  # a case is noisy if both its scatter and its median's uncertainty exceed this


def find(analysis: Analysis) -> Iterator[Finding]:
    yield from _noise([case for case in analysis.cases if case.correct])
    yield from _mixed(analysis.cases)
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
    loads = [load for record in _records(case) if (load := record.number("load")) is not None]
    seen = f", with a load of {span(loads, lambda load: f'{load:.1f}')} as they started" if loads else ""
    goal = f"fix its median to ±{100 * NOISY:.0f} %"
    if repeats := statistics.repeats_to_narrow(case.result, NOISY):
        advice = f"About {repeats} repeats would {goal}; only the new ones would run"
    else:
        advice = f"Even {statistics.MOST_ADVISED} repeats would not {goal}"
    extent = f"{span(case.result.values, number)} {case.unit}".rstrip()
    text = (
        f"{subject if found[1:] else f'{case.label} is noisy'}: its {case.result.n} repeats scatter by "
        f"{percent(case.result.scatter)} ({extent}){seen}. {advice}."
    )
    yield Finding(Topic.NOISE, text)


def _mixed(cases: list[CaseResult]) -> Iterator[Finding]:
    for key, noun in (("cpu", "CPU"), ("gpu", "GPU"), ("compiler", "compiler"), ("modules", "modules")):
        seen = ((case, list(dict.fromkeys(record[key] for record in _records(case)))) for case in cases)
        if mixed := [(case, values) for case, values in seen if len(values) > 1]:
            case, values = mixed[0]
            if key == "modules":
                loaded = [set(value.split(":")) - {""} for value in values]
                values = sorted(set.union(*loaded) - set.intersection(*loaded)) or ["their order"]
            more = f" The same goes for {counted(len(mixed) - 1, 'more case')}." if mixed[1:] else ""
            names = listing(shortened(value) or "unknown" for value in values)
            yield Finding(Topic.MIXED, f"The repeats of {case.label} differ in their {noun}: {names}.{more}")


def _records(case: CaseResult) -> list[Record]:
    """Return the records of the passed plain runs only, since a tool loads modules of its own."""
    return [r.outcome.attempt.record for r in case.plain if r.status == "passed" and r.outcome.attempt]
