"""Makes one machine's part of a round ready: the checks, the manifest and the scripts."""

from collections.abc import Callable, Collection, Sequence

from perfstudy.campaign.agenda import Agenda
from perfstudy.campaign.machine_plan import MachinePlan
from perfstudy.campaign.view import View
from perfstudy.plan import manifests
from perfstudy.plan.refetch import commits_to_keep
from perfstudy.plan.steps import Run
from perfstudy.plan.work import Work
from perfstudy.preflight.check import CheckResults
from perfstudy.preflight.readiness import check_runs
from perfstudy.preflight.stale import Present
from perfstudy.scripts.writer import ScriptContext, Writer
from perfstudy.store import files, manifest, migrate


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
    migrate.save(view.store(here.name))
    manifest.write(
        results, manifests.updated(here.plan, results, here.selected, checked.blocked, checked.warnings)
    )
    work = agenda.work(here, view, (run for run in runs if run.digest not in checked.blocked), forced)
    if agenda.rerun.steps:
        files.write(agenda.rerun_file, agenda.rerun.model_dump_json())
    _write_scripts(here, work, checked, agenda.present)
    return work


def _write_scripts(here: MachinePlan, work: Work, checked: CheckResults, present: Present) -> None:
    present.look(attempt.step for attempt in work.attempts if not present.is_exact(attempt.step))
    writer = Writer(
        ScriptContext.of(here.plan.machine, work.store),
        work,
        checked.launch_tests,
        lambda step: "" if present.is_exact(step) else present.digest(step),
        commits_to_keep(
            (each.step for each in work.attempts), here.plan.runs, work.store, here.request.refetch
        ),
    )
    for attempt in work.attempts:
        writer.write(attempt)
