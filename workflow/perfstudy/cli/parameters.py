"""The argument and the options that every command on a study takes."""

import re
from collections.abc import Callable
from inspect import Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from perfstudy.spec.lookup import Kind

RESULTS = Path("results")


def names_of(kind: "Kind") -> Callable[[str], list[str]]:
    """For shell completion."""

    def complete(incomplete: str) -> list[str]:
        from perfstudy.spec import lookup

        return [name for name in lookup.available(kind) if name.startswith(incomplete)]

    return complete


StudyName = Annotated[
    str,
    typer.Argument(metavar="STUDY", help="A study's name, file or folder.", autocompletion=names_of("study")),
]
Machines = Annotated[
    list[str] | None,
    typer.Option(
        "--machine", metavar="NAME", help="A machine's name or file.", autocompletion=names_of("machine")
    ),
]
ResultsFolder = Annotated[
    Path, typer.Option("--results", metavar="DIR", help="Holds the store and the reports.")
]
Only = Annotated[
    list[str] | None,
    typer.Option("--only", metavar="NAME=VALUE", help="Only these cases. VALUE may be a glob or a [list]."),
]
Settings = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="NAME=VALUE", help="Change a variable, a study key or a machine key: ranks=[1,2]."
    ),
]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
MostPairs = Annotated[
    int,
    typer.Option("--max-repeats", metavar="N", min=3, max=10_000, help="The most pairs of runs for a case."),
]
Threshold = Annotated[str, typer.Option("--threshold", metavar="PERCENT", help="A smaller change is none.")]


def on_a_study(command: Callable[..., None]) -> Callable[..., None]:
    """Add the study and the shared options to a command. It gets them first, as a `Request`."""

    def call(
        study: StudyName,
        machines: Machines = None,
        results: ResultsFolder = RESULTS,
        only: Only = None,
        settings: Settings = None,
        **own: Any,
    ) -> None:
        from perfstudy.spec.request import Request

        command(Request(study, machines or (), results, settings or (), only or ()), **own)

    *shared, _ = signature(call).parameters.values()
    _, *own = signature(command).parameters.values()
    required_first = sorted([*shared, *own], key=lambda each: each.default is not each.empty)
    call.__signature__ = Signature(required_first)  # type: ignore[attr-defined]
    call.__name__, call.__doc__ = command.__name__, command.__doc__
    return call


def fraction_of(threshold: str) -> float:
    from perfstudy.spec.errors import InputError, Where

    if not (percent := re.fullmatch(r"(\d+\.?\d*|\.\d+) ?%?", threshold)):
        raise InputError(f'"{threshold}" is not a percentage. Write it like 5%.', Where(option="--threshold"))
    return float(percent[1]) / 100
