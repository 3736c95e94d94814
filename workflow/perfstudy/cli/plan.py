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
    from perfstudy.campaign import exits, outlook
    from perfstudy.campaign.part import parts_of
    from perfstudy.campaign.request import Request
    from perfstudy.spec.load import Study

    request = Request(study, machines or (), results, settings or (), only or ())
    loaded = Study(study, request.settings)
    outlooks = [
        outlook.Outlook(part) for part in parts_of(request, loaded, request.machines_anywhere(loaded))
    ]
    for each in outlooks:
        for warning in each.warnings():
            print(f"Warning: {warning}", file=sys.stderr)
    if as_json:
        print(json.dumps(outlook.totals(outlooks), indent=2))
    else:
        print("\n\n".join("\n".join(each.lines()) for each in outlooks))
    for each in outlooks if scripts and not as_json else ():
        for path, text in each.scripts():
            print(f"\n# ==== {path}\n{text}", end="")
    raise typer.Exit(exits.PASSED if any(each.can_run for each in outlooks) else exits.NOT_PASSED)
