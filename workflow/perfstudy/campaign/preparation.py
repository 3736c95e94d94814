"""Makes one machine's part of a round ready: the checks, the manifest and the scripts."""

from collections.abc import Callable, Collection, Sequence

from perfstudy.campaign.agenda import Agenda
from perfstudy.campaign.machine_plan import MachinePlan
from perfstudy.campaign.view import View
from perfstudy.plan import manifests, naming
from perfstudy.plan.plan import with_dependencies
from perfstudy.plan.steps import Fetch, Run
from perfstudy.plan.work import Work, known_commit
from perfstudy.preflight.check import CheckResults
from perfstudy.preflight.readiness import check_runs
from perfstudy.preflight.stale import Present
from perfstudy.scripts.writer import ScriptContext, Writer
from perfstudy.store import manifest, pins, reruns


def prepare(
    here: MachinePlan,
    agenda: Agenda,
    view: View,
    runs: Sequence[Run],
    forced: Collection[str],
    lock: int,
    tell: Callable[[str], None],
) -> Work:
    """Return the attempts that passed the checks. `lock` is the descriptor that steps hold."""
    results, checked = here.request.results_folder, CheckResults()
    if runs:
        checked = check_runs(runs, here.plan.machine, view.store(here.name), tell, lock)
    for warning in dict.fromkeys(warning for warnings in checked.warnings.values() for warning in warnings):
        tell(f"Warning: {warning}")
    manifest.write(
        results, manifests.updated(here.plan, results, here.selected, checked.blocked, checked.warnings)
    )
    work = agenda.work(here, view, (run for run in runs if run.digest not in checked.blocked), forced)
    naming.add_notes(here.plan.unnoted)
    if agenda.rerun.steps:
        reruns.write(agenda.rerun_file, agenda.rerun)
    _write_scripts(here, work, checked, agenda.present)
    return work


def _write_scripts(here: MachinePlan, work: Work, checked: CheckResults, present: Present) -> None:
    present.look(attempt.step for attempt in work.attempts if not present.is_exact(attempt.step))
    writer = Writer(
        ScriptContext.of(here.plan.machine, work.store),
        work,
        checked.launch_tests,
        lambda step: "" if present.is_exact(step) else present.digest(step),
        _commits_to_keep(here, work),
    )
    for attempt in work.attempts:
        writer.write(attempt)


def _commits_to_keep(here: MachinePlan, work: Work) -> dict[str, str]:
    """Return the commit that each git source had before, here or on other machines, by the source's hash."""
    sources = [each.step for each in work.attempts if isinstance(each.step, Fetch) and each.step.git]
    if not sources:
        return {}
    planned = with_dependencies(here.plan.runs)
    sent = {} if here.request.refetch else pins.read(here.request.results_folder / "store")
    return {s.digest: known_commit(s, planned, work.store) or sent.get(s.unpinned, "") for s in sources}
