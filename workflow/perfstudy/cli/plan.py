"""`perfstudy plan`."""

import json
import sys
from typing import Annotated

import typer

from perfstudy.cli.options import RESULTS, AsJson, Machines, Only, ResultsFolder, Settings, StudyName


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
    from perfstudy.campaign.machine_plan import machine_plans
    from perfstudy.plan import preview
    from perfstudy.spec.load import Study
    from perfstudy.spec.request import Request

    request = Request(study, machines or (), results, settings or (), only or ())
    loaded = Study(study, request.settings)
    previews = [
        preview.Preview(part) for part in machine_plans(request, loaded, request.machines_anywhere(loaded))
    ]
    for each in previews:
        for warning in each.warnings():
            print(f"Warning: {warning}", file=sys.stderr)
    if as_json:
        print(json.dumps(preview.totals(previews), indent=2))
    else:
        print("\n\n".join("\n".join(each.lines()) for each in previews))
    for each in previews if scripts and not as_json else ():
        for path, text in each.scripts():
            print(f"\n# ==== {path}\n{text}", end="")
    raise typer.Exit(exits.PASSED if any(each.can_run for each in previews) else exits.NOT_PASSED)
