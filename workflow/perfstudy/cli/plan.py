"""`perfstudy plan`."""

import json
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from perfstudy.cli.parameters import AsJson, on_a_study

if TYPE_CHECKING:
    from perfstudy.spec.request import Request


@on_a_study
def plan(
    request: "Request",
    as_json: AsJson = False,
    scripts: Annotated[bool, typer.Option("--scripts", help="Print every script and batch request.")] = False,
) -> None:
    """Show what would be built, run and reused, and the most that it can cost."""
    from perfstudy import exits
    from perfstudy.campaign import adopting, rehearsal
    from perfstudy.campaign.planning import Planning
    from perfstudy.plan import preview
    from perfstudy.spec.load import Study

    loaded = Study(request.study, request.settings)
    if loaded.adopts:
        adopting.show(request, loaded, as_json)
        return
    local, remote = request.split(loaded)
    answers: dict[str, tuple[int, str]] = {}
    if remote:
        from perfstudy.remote import commands

        flags = [flag for flag, is_given in {"--json": as_json, "--scripts": scripts}.items() if is_given]
        answers, _ = commands.command_on(remote, request, "plan", *flags)
        for machine in remote:
            if machine not in answers:
                print(f"Warning: {machine} is planned here, as if nothing had run there.", file=sys.stderr)
                local.append(machine)
        if refused := [code for code, out in answers.values() if not out]:
            raise typer.Exit(max(refused))
    planned = Planning(request, loaded).of_machines(local if remote else request.machines_anywhere(loaded))
    previews = [rehearsal.preview(planned, here) for here in planned.machines]
    for each in previews:
        for warning in dict.fromkeys([*each.plan.warnings, *map(str, each.plan.missing)]):
            print(f"Warning: {warning}", file=sys.stderr)
    if as_json:
        parts = [*(each.totals() for each in previews), *(json.loads(out) for _, out in answers.values())]
        print(json.dumps(preview.added(parts), indent=2))
    else:
        texts = ["\n".join(each.lines(request.results_folder)) for each in previews]
        print("\n\n".join([*texts, *(out.rstrip() for _, out in answers.values())]))
        if scripts:
            for path, text in (script for each in previews for script in rehearsal.scripts(each)):
                print(f"\n# ==== {path}\n{text}", end="")
    can_run = any(each.can_run for each in previews) or any(not code for code, _ in answers.values())
    raise typer.Exit(exits.PASSED if can_run else exits.NOT_PASSED)
