"""What `plan` and `check` find out about a campaign. It takes no lock, and stores nothing."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from perfstudy import strategies
from perfstudy.batch.job_script import batch_script
from perfstudy.batch.ledger import Ledger
from perfstudy.batch.schedulers import SUBMITTERS
from perfstudy.campaign.machine_plan import MachinePlan
from perfstudy.campaign.planning import Planned
from perfstudy.plan.preview import Preview
from perfstudy.preflight.check import CheckResults
from perfstudy.preflight.readiness import check_runs
from perfstudy.scripts.writer import ScriptContext, Writer
from perfstudy.store.layout import Store


def preview(planned: Planned, here: MachinePlan) -> Preview:
    """An adaptive study that is not finished is shown as the costliest that it could become."""
    agenda, view = planned.agendas[here.name], planned.view
    runs = agenda.runs(here, view)
    if here.plan.is_adaptive and runs:
        here = planned.planning.plan(here.plan.reference, strategies.costliest(here.plan), view)
        runs = agenda.runs(here, view)
    return Preview(here.plan, here.selected, agenda.work(here, view, runs))


def scripts(preview: Preview) -> Iterator[tuple[Path, str]]:
    """Yield each script and batch request that would be written."""
    work, ledger = preview.work, Ledger(preview.work.store.folder)
    writer = Writer(ScriptContext.of(preview.plan.machine, work.store), work, token="rehearsal")
    for attempt in work.attempts:
        yield from writer.scripts(attempt).items()
    for number, job in enumerate(preview.jobs, 1):
        if job.scheduler.kind in SUBMITTERS:
            yield ledger.file(f"ps-{number}", "sh"), batch_script(job, ledger, f"ps-{number}")


def check(here: MachinePlan, tell: Callable[[str], None]) -> CheckResults:
    """In an empty store, everything is checked and no lock is needed."""
    with tempfile.TemporaryDirectory(prefix="perfstudy-") as scratch:
        return check_runs(here.selected, here.plan.machine, Store(Path(scratch), here.name), tell)


def is_ready(here: MachinePlan, checked: CheckResults) -> bool:
    has_errors = any(checked.level(*cell) == "error" for cell in checked.matrix)
    return bool(checked.matrix) and not has_errors and not here.plan.missing
