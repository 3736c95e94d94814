"""`perfstudy init`."""

import shlex
import shutil
from pathlib import Path
from typing import Annotated

import typer


def init(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Where to write.")] = Path(),
    machine: Annotated[
        str | None, typer.Option(metavar="NAME", help="Draft a file for the cluster that you are on instead.")
    ] = None,
) -> None:
    """Write a working study to edit, or draft a machine's file."""
    if machine is None:
        _start_study(folder)
    else:
        _draft_machine(folder, machine)


def _start_study(folder: Path) -> None:
    from perfstudy.batch.schedulers import DIALECTS
    from perfstudy.spec.lookup import bundled
    from perfstudy.spec.schemas import schema_text

    starter = bundled() / "apps" / "starter"
    files = [file.relative_to(starter) for file in sorted(starter.rglob("*")) if file.is_file()]
    schema = folder / "study.schema.json"
    _make_room([*(folder / file for file in files), schema])
    for file in files:
        shutil.copyfile(starter / file, folder / file)
    schema.write_text(schema_text("study", DIALECTS))
    print(f"Wrote {' and '.join(str(folder / file) for file in files)}. Run it with:")
    print(f"  perfstudy run {shlex.quote(str(folder / 'study.yaml'))}")


def _draft_machine(folder: Path, name: str) -> None:
    from perfstudy.preflight.draft import draft
    from perfstudy.spec.fields import refuse_as_name

    refuse_as_name(name, "--machine")
    file = folder / "config" / "machines" / f"{name}.yaml"
    _make_room([file])
    text = draft(name)
    file.write_text(text, encoding="utf-8")
    print(f"{text}\nWrote {file}. Read it through, then try: perfstudy check STUDY --machine {name}")


def _make_room(files: list[Path]) -> None:
    from perfstudy.spec.errors import InputError, Where

    for file in files:
        if file.exists() or file.is_symlink():
            raise InputError(
                "the file exists, and init overwrites nothing. Name another folder.", Where(file.absolute())
            )
    for file in files:
        file.parent.mkdir(parents=True, exist_ok=True)
