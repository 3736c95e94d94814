"""`perfstudy plan`."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from perfstudy.cli.options import RESULTS, AsJson, Machines, Only, ResultsFolder, Settings, StudyName

if TYPE_CHECKING:
    from perfstudy.plan.preview import Preview


def plan(
    study: StudyName,
    machines: Machines = None,
    results: ResultsFolder = RESULTS,
    only: Only = None,
    settings: Settings = None,
    as_json: AsJson = False,
    scripts: Annotated[bool, typer.Option("--scripts", help="Print every script and batch request.")] = False,
) -> None:
    """Show what would be built, run and reused, and the most that it can cost."""
    from perfstudy.campaign import exits
    from perfstudy.campaign.machine_plan import MachinePlan, machine_plans
    from perfstudy.plan import preview
    from perfstudy.spec.load import Study
    from perfstudy.spec.request import Request

    request = Request(study, machines or (), results, settings or (), only or ())
    loaded = Study(study, request.settings)
    previews = [
        preview.Preview(here.plan, here.selected, here.work(here.missing_runs()))
        for here in map(
            MachinePlan.at_most, machine_plans(request, loaded, request.machines_anywhere(loaded))
        )
    ]
    for each in previews:
        for warning in dict.fromkeys([*each.plan.warnings, *map(str, each.plan.missing)]):
            print(f"Warning: {warning}", file=sys.stderr)
    if as_json:
        print(json.dumps(preview.totals(previews), indent=2))
    else:
        print("\n\n".join("\n".join(each.lines(request.results_folder)) for each in previews))
    for each in previews if scripts and not as_json else ():
        for path, text in _scripts(each):
            print(f"\n# ==== {path}\n{text}", end="")
    raise typer.Exit(exits.PASSED if any(each.can_run for each in previews) else exits.NOT_PASSED)


def _scripts(preview: "Preview") -> Iterator[tuple[Path, str]]:
    from perfstudy.batch.control import batch_script
    from perfstudy.batch.ledger import Ledger
    from perfstudy.batch.schedulers import SUBMITTERS
    from perfstudy.scripts.writer import ScriptContext, Writer

    work, ledger = preview.work, Ledger(preview.work.store.folder)
    writer = Writer(ScriptContext.of(preview.plan.machine, work.store), work)
    for attempt in work.attempts:
        yield from writer.scripts(attempt).items()
    for number, job in enumerate(preview.jobs, 1):
        if job.scheduler.kind in SUBMITTERS:
            yield ledger.file(f"ps-{number}", "sh"), batch_script(job, ledger, f"ps-{number}")
