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
    local, remote = request.split(loaded)
    answers: dict[str, tuple[int, str]] = {}
    if remote:
        from perfstudy.campaign.ssh import visits

        answers, _ = visits.command_on(
            remote, request, "plan", *["--json"] * as_json, *["--scripts"] * scripts
        )
        for machine in (machine for machine in remote if machine not in answers):
            print(f"Warning: {machine} is planned here, as if nothing had run there.", file=sys.stderr)
            local.append(machine)
        if refused := [code for code, out in answers.values() if not out]:
            raise typer.Exit(max(refused))
    previews = [
        preview.Preview(here.plan, here.selected, here.work(here.missing_runs()))
        for here in map(
            MachinePlan.at_most,
            machine_plans(request, loaded, local if remote else request.machines_anywhere(loaded)),
        )
    ]
    for each in previews:
        for warning in dict.fromkeys([*each.plan.warnings, *map(str, each.plan.missing)]):
            print(f"Warning: {warning}", file=sys.stderr)
    if as_json:
        parts = [*(each.totals() for each in previews), *(json.loads(out) for _, out in answers.values())]
        print(json.dumps(preview.added(parts), indent=2))
    else:
        texts = ["\n".join(each.lines(request.results_folder)) for each in previews]
        print("\n\n".join([*texts, *(out.rstrip() for _, out in answers.values())]))
    for each in previews if scripts and not as_json else ():
        for path, text in _scripts(each):
            print(f"\n# ==== {path}\n{text}", end="")
    can_run = any(each.can_run for each in previews) or any(not code for code, _ in answers.values())
    raise typer.Exit(exits.PASSED if can_run else exits.NOT_PASSED)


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
