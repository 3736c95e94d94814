"""`perfstudy check`."""

from typing import TYPE_CHECKING

import typer

from perfstudy.cli.parameters import on_a_study

if TYPE_CHECKING:
    from perfstudy.preflight.check import CheckResults
    from perfstudy.spec.request import Request


@on_a_study
def check(request: "Request") -> None:
    """Load each module set and probe each tool, before any queue wait."""
    from perfstudy import exits
    from perfstudy.campaign import adopting, rehearsal
    from perfstudy.campaign.planning import Planning
    from perfstudy.preflight.readiness import refuse_other_systems
    from perfstudy.spec.load import Study

    loaded = Study(request.study, request.settings)
    if loaded.adopts:
        adopting.show(request, loaded)
        return
    code, (local, remote) = exits.PASSED, request.split(loaded)
    planned = Planning(request, loaded).of_machines(local if remote else request.machines_here(loaded))
    for here in planned.machines:
        refuse_other_systems(here.name)
        for notice in planned.agendas[here.name].notices():
            print(notice)
        checked = rehearsal.check(here, print)
        print(f"{loaded.name} on {here.name}\n")
        _show(checked)
        for problem in dict.fromkeys(map(str, here.plan.missing)):
            print(f"error: {problem}")
        if not rehearsal.is_ready(here, checked):
            code = exits.NOT_PASSED
    if remote:
        from perfstudy.remote import commands

        answers, trouble = commands.command_on(remote, request, "check")
        if local:
            print()
        print("\n".join(out for _, out in answers.values()), end="")
        code = max(code, trouble, *(each for each, _ in answers.values()))
    raise typer.Exit(code)


def _show(checked: "CheckResults") -> None:
    from perfstudy.formatting import table
    from perfstudy.preflight.verdicts import LEVELS

    if not checked.matrix:
        print("There is no run to check.")
        return
    toolchains, tools = ([*dict.fromkeys(names)] for names in zip(*checked.matrix, strict=True))
    rows = [
        [
            toolchain,
            *(
                checked.level(toolchain, tool) if (toolchain, tool) in checked.matrix else "-"
                for tool in tools
            ),
        ]
        for toolchain in toolchains
    ]
    print(table(["toolchain", *tools], rows))
    remarks = dict.fromkeys(remark for cell in checked.matrix.values() for remark in cell)
    for remark in sorted(remarks, key=lambda remark: -LEVELS.index(remark.level)):
        cells: dict[str, list[str]] = {}
        for toolchain, tool in (cell for cell, said in checked.matrix.items() if remark in said):
            cells.setdefault(toolchain, []).append(tool)
        where = "; ".join(f"{toolchain} with {', '.join(names)}" for toolchain, names in cells.items())
        print(f"\n{remark.level}: {where}\n  {remark.text}")
