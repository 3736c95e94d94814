"""`perfstudy check`."""

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from perfstudy.cli.options import RESULTS, Machines, Only, ResultsFolder, Settings, StudyName

if TYPE_CHECKING:
    from perfstudy.preflight.check import CheckResults


def check(
    study: StudyName,
    machines: Machines = None,
    results: ResultsFolder = RESULTS,
    only: Only = None,
    settings: Settings = None,
) -> None:
    """Load each module set and probe each tool, before any queue wait."""
    from perfstudy.campaign import exits
    from perfstudy.campaign.machine_plan import machine_plans
    from perfstudy.preflight.readiness import check_runs, refuse_other_systems
    from perfstudy.spec.load import Study
    from perfstudy.spec.request import Request
    from perfstudy.store.layout import Store

    request = Request(study, machines or (), results, settings or (), only or ())
    loaded = Study(study, request.settings)
    code, (local, remote) = exits.PASSED, request.split(loaded)
    for here in machine_plans(request, loaded, local if remote else request.machines_here(loaded)):
        refuse_other_systems(here.name)
        for warning in here.plan.warnings:
            print(f"Warning: {warning}")
        for line in here.stale.notice():
            print(line)
        # In an empty store, everything is checked and no lock is needed.
        with tempfile.TemporaryDirectory(prefix="perfstudy-") as scratch:
            checked = check_runs(here.selected, here.plan.machine, Store(Path(scratch), here.name), print)
        print(f"{loaded.name} on {here.name}\n")
        _show(checked)
        for problem in dict.fromkeys(map(str, here.plan.missing)):
            print(f"error: {problem}")
        if (
            here.plan.missing
            or not checked.matrix
            or any(checked.level(*cell) == "error" for cell in checked.matrix)
        ):
            code = exits.NOT_PASSED
    if remote:
        from perfstudy.campaign.ssh import visits

        answers, trouble = visits.command_on(remote, request, "check")
        print("\n" * bool(local) + "\n".join(out for _, out in answers.values()), end="")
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
