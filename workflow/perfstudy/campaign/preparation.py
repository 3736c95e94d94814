"""Making one machine's part ready to run: checks, manifest and scripts. The caller holds its lock."""

import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from perfstudy.campaign.machine_plan import MachinePlan
from perfstudy.plan.manifests import manifest_of
from perfstudy.plan.plan import with_dependencies
from perfstudy.plan.steps import Build, Run
from perfstudy.plan.work import PlannedAttempt, finished_folder
from perfstudy.preflight import environments
from perfstudy.preflight.check import CheckResults, check
from perfstudy.preflight.verdicts import Remark
from perfstudy.scripts.bash import Library
from perfstudy.scripts.writer import ScriptContext, Writer
from perfstudy.spec.errors import InputError
from perfstudy.store import manifest
from perfstudy.store.layout import Store
from perfstudy.store.manifest import CaseEntry


def prepare(part: MachinePlan, tell: Callable[[str], None]) -> list[PlannedAttempt]:
    """The jobs that may start, each with its script in place."""
    runs = part.missing(idle=True)
    context = ScriptContext(part.plan.machine, Library.under(part.store().folder / "lib"))
    checked = _checked(runs, part.store(), context, tell) if runs else CheckResults()
    for warning in dict.fromkeys(warning for warnings in checked.warnings.values() for warning in warnings):
        tell(f"Warning: {warning}")
    _write_manifest(part, checked)
    work = part.work(run for run in runs if run.digest not in checked.blocked)
    writer = Writer(context, work.folders, checked.launch_tests)
    for attempt in work.attempts:
        writer.write(attempt)
    part.digests.save()
    return work.attempts


def check_everything(part: MachinePlan, tell: Callable[[str], None]) -> CheckResults:
    """As if nothing had run yet. It needs no lock, and leaves the store alone."""
    with tempfile.TemporaryDirectory(prefix="perfstudy-") as scratch:
        context = ScriptContext(part.plan.machine, Library.under(Path(scratch)))
        return _checked(part.selected, Store(Path(scratch), part.name), context, tell)


def _checked(
    runs: list[Run], store: Store, context: ScriptContext, tell: Callable[[str], None]
) -> CheckResults:
    context.library.write()
    blocked = environments.create(runs, store, context, tell)
    usable = [run for run in runs if run.digest not in blocked and not run.case.unfit_reason]
    builds = (step for step in with_dependencies(usable) if isinstance(step, Build))
    unmade = [build for build in builds if not finished_folder(store, build)]
    checked = check(usable, unmade, context, keep=context.library.harness.parent)
    checked.blocked |= blocked
    for run in runs:
        if run.digest in blocked or run.case.unfit_reason:
            checked.remark(run, [Remark("error", run.case.unfit_reason or blocked[run.digest].reason)])
    return checked


def _write_manifest(part: MachinePlan, checked: CheckResults) -> None:
    """What earlier checks found stands for the runs that were not checked this time."""
    blocked, warnings = dict(checked.blocked), dict(checked.warnings)
    selected = {run.digest for run in part.selected}
    for entry in _earlier_series(part):
        if not any(run in checked.warnings or run in checked.blocked for run in entry.runs):
            warnings[entry.runs[0]] = entry.warnings
        if entry.blocked and entry.runs[0] not in selected:
            blocked[entry.runs[0]] = entry.blocked
    manifest.write(part.results, manifest_of(part.plan, blocked, warnings))


def _earlier_series(part: MachinePlan) -> list[CaseEntry]:
    with suppress(FileNotFoundError, InputError):  # a damaged manifest is about to be replaced
        return manifest.read(manifest.path_of(part.results, part.plan.study.name, part.name)).entries
    return []
