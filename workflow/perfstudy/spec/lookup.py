"""Finds a file by its name."""

import os
from pathlib import Path

from perfstudy.spec.errors import InputError, shown, suggestion
from perfstudy.spec.parcel import Kind as Kind
from perfstudy.spec.tree import Text

_FOLDERS = {
    "study": "config/studies",
    "machine": "config/machines",
    "application": "config/applications",
    "tool": "config/tools",
    "environment": "envs",
}
_SUFFIXES = (".yaml", ".yml")


def bundled() -> Path:
    """Return the folder with the Snakefile, config/, envs/ and apps/, in a wheel or in a checkout."""
    package = Path(__file__).resolve().parents[1]
    return package / "bundled" if (package / "bundled").is_dir() else package.parents[1]


def settings_folder() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config").expanduser()


def folders(kind: Kind) -> list[Path]:
    """Return the folders to search, in order."""
    home = settings_folder() / "perfstudy"
    folder = _FOLDERS[kind]
    here = [] if Path.cwd() == bundled() else [Path.cwd() / folder]  # in a checkout, the user's files win
    return [*here, home / folder.removeprefix("config/"), bundled() / folder]


def available(kind: Kind) -> dict[str, Path]:
    files = (file for folder in reversed(folders(kind)) for file in folder.glob("*"))
    return dict(sorted({file.stem: file for file in files if file.suffix in _SUFFIXES}.items()))


def is_path(reference: str) -> bool:
    return "/" in reference or reference.endswith(_SUFFIXES)


def exists(kind: Kind, reference: str) -> bool:
    return is_path(reference) or any(map(os.path.isfile, _candidates(kind, reference)))


def _candidates(kind: Kind, name: str) -> list[Path]:
    files = [folder / (name + suffix) for folder in folders(kind) for suffix in _SUFFIXES]
    nearby = [Path.cwd() / name / "study.yaml", Path.cwd() / f"{name}.yaml"]
    return files + nearby if kind == "study" else files


def find(kind: Kind, reference: Text, after: Path | None = None) -> Path:
    """Return the file for a name or a path. With `after`, return the next one in the search order."""
    if is_path(reference):
        path = reference.path()
        if kind == "study" and (path / "study.yaml").is_file():
            return path / "study.yaml"
        if not path.is_file():
            raise InputError(f"there is no {kind} file {shown(path)}. Check the path.", reference.where)
        return path
    files = _candidates(kind, reference)
    found = [file.resolve() for file in files if os.path.isfile(file)]  # noqa: PTH113 - accepts overlong names
    if after in found:
        found = found[found.index(after) + 1 :]
    if not found:
        others = set(available(kind)) - {reference}
        problem = f'there is no {"further " if after in files else ""}{kind} named "{reference}".'
        raise InputError(f"{problem} {suggestion(reference, others)}", reference.where)
    return found[0]
