"""`perfstudy init`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer


def init(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Where to write.")] = Path(),
    machine: Annotated[
        str | None, typer.Option(metavar="NAME", help="Draft a file for the cluster that you are on instead.")
    ] = None,
    commands: Annotated[
        list[str] | None,
        typer.Option("--command", metavar="CMD", help="Write a study that times this. Repeat it to compare."),
    ] = None,
) -> None:
    """Write a working study to edit, or draft a machine's file."""
    from perfstudy.spec.errors import InputError

    if machine is not None and commands:
        raise InputError("--machine drafts a machine, and --command a study. Give one at a time.")
    if machine is None:
        _start_study(folder, commands or [])
    else:
        _draft_machine(folder, machine)


def _start_study(folder: Path, commands: list[str]) -> None:
    from perfstudy.batch.schedulers import DIALECTS
    from perfstudy.inputs.command_study import study_text
    from perfstudy.spec.lookup import bundled
    from perfstudy.spec.schemas import schema_text

    if commands:
        contents = {folder / "study.yaml": study_text(commands, folder).encode(errors="replace")}
    else:
        starter = bundled() / "apps" / "starter"
        files = (file for file in sorted(starter.rglob("*")) if file.is_file())
        contents = {folder / file.relative_to(starter): file.read_bytes() for file in files}
    schema = folder / "study.schema.json"
    _make_room([*contents, schema])
    for file, content in contents.items():
        file.write_bytes(content)
    schema.write_text(schema_text("study", DIALECTS))
    if commands:
        print("Each run starts in an empty folder, with copies of the files that the commands name.")
    print(f"Wrote {' and '.join(map(str, contents))}. Run it with:")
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
