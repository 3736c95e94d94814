"""`perfstudy check`."""

from typing import TYPE_CHECKING

import typer

from perfstudy.cli.options import RESULTS, Machines, Only, ResultsFolder, Settings, StudyName

if TYPE_CHECKING:
    from perfstudy.preflight.check import Findings


def check(
    study: StudyName,
    machines: Machines = None,
    results: ResultsFolder = RESULTS,
    only: Only = None,
    settings: Settings = None,
) -> None:
    """Load each module set and probe each tool, before any queue wait."""
    from perfstudy.campaign import exits
    from perfstudy.campaign.part import parts_of
    from perfstudy.campaign.preparation import check_everything
    from perfstudy.campaign.request import Request
    from perfstudy.spec.load import Study

    request = Request(study, machines or (), results, settings or (), only or ())
    loaded = Study(study, request.settings)
    code = exits.PASSED
    for part in parts_of(request, loaded, request.machines_here(loaded)):
        for warning in part.plan.warnings:
            print(f"Warning: {warning}")
        findings = check_everything(part, print)
        print(f"{loaded.name} on {part.name}\n")
        _show(findings)
        for problem in dict.fromkeys(map(str, part.plan.missing)):
            print(f"error: {problem}")
        if (
            part.plan.missing
            or not findings.matrix
            or any(findings.level(*cell) == "error" for cell in findings.matrix)
        ):
            code = exits.NOT_PASSED
    raise typer.Exit(code)


def _show(findings: "Findings") -> None:
    from perfstudy.cli.text import table
    from perfstudy.preflight.verdicts import LEVELS

    if not findings.matrix:
        print("There is no run to check.")
        return
    toolchains, tools = ([*dict.fromkeys(names)] for names in zip(*findings.matrix, strict=True))
    rows = [
        [
            toolchain,
            *(
                findings.level(toolchain, tool) if (toolchain, tool) in findings.matrix else "-"
                for tool in tools
            ),
        ]
        for toolchain in toolchains
    ]
    print(table(["toolchain", *tools], rows))
    remarks = dict.fromkeys(remark for cell in findings.matrix.values() for remark in cell)
    for remark in sorted(remarks, key=lambda remark: -LEVELS.index(remark.level)):
        cells: dict[str, list[str]] = {}
        for toolchain, tool in (cell for cell, said in findings.matrix.items() if remark in said):
            cells.setdefault(toolchain, []).append(tool)
        where = "; ".join(f"{toolchain} with {', '.join(names)}" for toolchain, names in cells.items())
        print(f"\n{remark.level}: {where}\n  {remark.text}")
