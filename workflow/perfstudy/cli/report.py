"""`perfstudy report`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from perfstudy.cli.parameters import on_a_study

if TYPE_CHECKING:
    from perfstudy.spec.request import Request


@on_a_study
def report(
    request: "Request",
    figures: Annotated[
        list[str] | None, typer.Option(metavar="FORMAT", help="Also write each figure as pdf, svg or png.")
    ] = None,
    latex: Annotated[bool, typer.Option("--latex", help="Also write the tables as LaTeX.")] = False,
) -> None:
    """Judge and report what is stored. It works while a campaign runs, too."""
    from perfstudy import exits
    from perfstudy.analysis.success import passed_so_far
    from perfstudy.report import terminal
    from perfstudy.report.options import Options
    from perfstudy.results.loading import narrowing, stored
    from perfstudy.spec.errors import InputError, Where

    formats = tuple(dict.fromkeys(word.lower() for words in figures or () for word in words.split(",")))
    for name in set(formats) - {"pdf", "svg", "png"}:
        raise InputError(f'"{name}" is not a format. Choose pdf, svg or png.', Where(option="--figures"))
    whole = stored(replace(request, machines=(), only=()))
    selector = narrowing(whole, request.machines, request.only)
    runs = whole.narrowed(selector).runs
    terminal.publish(whole, runs, request.as_typed, options=Options(selector, formats, latex))
    raise typer.Exit(exits.PASSED if passed_so_far(runs) else exits.NOT_PASSED)
