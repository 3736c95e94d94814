"""How every campaign ends, wherever its machines are: the history, the report, and the exit code."""

from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace

from perfstudy import exits
from perfstudy.analysis import success
from perfstudy.campaign import step_table
from perfstudy.campaign.agenda import Agenda
from perfstudy.campaign.machine_plan import MachinePlan
from perfstudy.campaign.view import View
from perfstudy.formatting import counted, listing
from perfstudy.report import history, terminal
from perfstudy.results.outcomes import Results, RunResult
from perfstudy.spec import settings
from perfstudy.spec.request import Request
from perfstudy.spec.selector import described, selects
from perfstudy.store import markers


@dataclass(frozen=True)
class Share:
    """What one machine's part of a campaign came to, beyond the statuses of its runs."""

    machine: str
    had_work: bool = True
    has_new_runs: bool = False
    is_current: bool = True  # whether the stored runs are of the study as it was asked for now
    code: int = exits.PASSED
    remarks: Sequence[str] = ()


@dataclass(frozen=True)
class Standing:
    results: Results | None  # None if the campaign ended before it had any
    shares: Sequence[Share]
    is_interrupted: bool = False
    error: Exception | None = None  # what made one of its threads interrupt it


def settle(
    here: MachinePlan,
    agenda: Agenda,
    view: View,
    results: Results,
    tried: Collection[str],
    runs_were_wanted: bool,
    is_interrupted: bool,
) -> Share:
    """Close the books of a local machine, whose lock the caller holds. `tried` has the hashes of runs."""
    step_table.rebuild_markers(here, view, results)
    code, remarks = exits.PASSED, []
    selected = {run.digest for run in here.selected}
    untried = selected.difference(tried)
    own = (run for run in results.runs if run.manifest.machine == here.name)
    has_more = any(run.status == "pending" and run.digest in untried for run in own)
    if here.plan.is_adaptive and has_more and not is_interrupted:
        remarks.append("Another round remains. The same command goes on with it.")
    if runs_were_wanted:
        if left := agenda.to_redo(view.store(here.name)):
            code = exits.NOT_PASSED
            remarks.append(
                f"{'--rerun' if here.request.rerun else 'It'} has not redone {counted(len(left), 'step')}, "
                "whose earlier results stand."
            )
        elif not is_interrupted:
            agenda.rerun_file.unlink(missing_ok=True)
    return Share(here.name, had_work=bool(tried), has_new_runs=bool(tried), code=code, remarks=remarks)


def with_why_nothing(shares: list[Share], machines: Sequence[MachinePlan]) -> list[Share]:
    """If no machine has a run to make, have each say why."""
    if any(here.selected for here in machines):
        return shares
    remark = f"Nothing could run: {'; '.join(map(_why_nothing, machines))}."
    return [replace(share, remarks=[remark]) for share in shares]


def conclude(
    request: Request,
    standing: Standing,
    tell: Callable[[str], None],
    writing_ahead: Callable[[Results], AbstractContextManager[object]] = nullcontext,
) -> int:
    """Write the history and the report, say how the study stands, and return the exit code."""
    runs, code = _runs_that_count(request, standing), exit_code(request, standing)
    if results := standing.results:
        with writing_ahead(results):
            if not request.builds_only:
                history.extend(results, any(share.has_new_runs for share in standing.shares))
        if not standing.is_interrupted:
            _say_what_had_no_work(standing.shares, runs)
        terminal.publish(results, runs, request.as_typed, quiet=standing.is_interrupted)
        markers.note_verdict(results.folder, code == exits.PASSED and not request.builds_only)
    for remark in dict.fromkeys(remark for share in standing.shares for remark in share.remarks):
        print(remark)
    return after_interrupt(standing.error, tell) if standing.is_interrupted else code


def exit_code(request: Request, standing: Standing) -> int:
    if standing.is_interrupted:
        return exits.INTERRUPTED
    runs = _runs_that_count(request, standing)
    has_passed = all(run.acceptable for run in runs) if request.builds_only else success.passed(runs)
    return max([exits.PASSED if has_passed else exits.NOT_PASSED, *(share.code for share in standing.shares)])


def after_interrupt(error: Exception | None, tell: Callable[[str], None]) -> int:
    """Raise the error that has stopped a campaign. If it was a signal, return the exit code."""
    if error:
        raise error
    tell("Interrupted. The same command goes on from here.")
    return exits.INTERRUPTED


def _runs_that_count(request: Request, standing: Standing) -> list[RunResult]:
    """With --until build, only runs that a build or a check has blocked say anything."""
    if not standing.results:
        return []
    machines, only = (
        {each.machine for each in standing.shares if each.is_current},
        settings.only(request.only),
    )
    runs = [run for run in standing.results.runs if run.manifest.machine in machines]
    if only:
        runs = [run for run in runs if selects(only, run.attributes)]
    return [run for run in runs if run.status == "blocked"] if request.builds_only else runs


def _say_what_had_no_work(shares: Sequence[Share], runs: Sequence[RunResult]) -> None:
    with_runs = {run.manifest.machine for run in runs}
    if idle := [share.machine for share in shares if not share.had_work and share.machine in with_runs]:
        place = "" if len(idle) == len(shares) else f" on {listing(idle)}"
        print(f"Nothing to do{place}: the store has every run. `--rerun all` measures them again.")


def _why_nothing(here: MachinePlan) -> str:
    if here.plan.repeats:
        return f"--only {described(here.only)} matches no case on {here.name}"
    if (left_out := here.plan.expansion.left_out).by_exclude or left_out.by_where:
        return f"every case on {here.name} is excluded by `{'exclude' if left_out.by_exclude else 'where'}`"
    return f"the study has no toolchain on {here.name}, or neither repeats nor a tool that applies"
