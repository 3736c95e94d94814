"""Finds a file by its name, and follows `extends`."""

import os
from dataclasses import dataclass
from pathlib import Path

from perfstudy.spec import document, limits, parcel
from perfstudy.spec.errors import InputError, shown, suggestion
from perfstudy.spec.parcel import Kind as Kind
from perfstudy.spec.parcel import Reference, Role
from perfstudy.spec.tree import Map, Text, Tree, merged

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


def folders(kind: Kind) -> list[Path]:
    """Return the folders to search, in order."""
    home = Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config").expanduser() / "perfstudy"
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
    return parcel.located(Reference(kind, reference, reference, after), lambda: _find(kind, reference, after))


def path_of(role: Role, entry: Text, text: str) -> Path:
    """Resolve the path of an input. `text` is the entry with the case's variables expanded."""
    path = text if role in ("template", "address") else os.path.expandvars(text)
    return parcel.located(Reference(role, entry, text), lambda: entry.path(path))


def _find(kind: Kind, reference: Text, after: Path | None) -> Path:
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


@dataclass(frozen=True)
class Definition:
    """A file or an inline block, merged over the files that it extends."""

    tree: Map
    names: tuple[str, ...]  # its own, then those that it extends
    files: tuple[Path, ...]


def definition(kind: Kind, reference: Tree) -> Definition:
    if isinstance(reference, Text):
        return _from_file(kind, find(kind, reference), ())
    if not isinstance(reference, Map):
        raise InputError(
            f"this list cannot be one {kind}. Give a name, a path or a mapping.", reference.where
        )
    if not reference.value("name") and not reference.value("extends"):
        raise InputError(f'this inline {kind} lacks "name". Add it.', reference.where)
    return _extended(kind, reference, ())


def _from_file(kind: Kind, path: Path, chain: tuple[Path, ...]) -> Definition:
    tree = document.read(path)
    if not tree.value("name"):
        stem = path.parent.name if path.name == "study.yaml" else path.stem
        tree = tree.replacing(name=Text.at("-".join(stem.split()), tree.where))
    return _extended(kind, tree, (*chain, path), path)


def _extended(kind: Kind, tree: Map, chain: tuple[Path, ...], file: Path | None = None) -> Definition:
    own = Definition(tree.without("extends"), (tree.value("name"),), (file,) if file else ())
    parent = tree.value("extends")
    if parent is None:
        return own
    if not isinstance(parent, Text):
        raise InputError(f"extends takes one name or path. Name one {kind}.", parent.where)
    path = find(kind, parent, after=file)
    route = " -> ".join(link.stem for link in (*chain, path))
    if path in chain:
        raise InputError(f"extends forms a cycle: {route}. Remove one link.", parent.where)
    if len(chain) > limits.DEPTH:
        raise InputError(f"extends is deeper than {limits.DEPTH}: {route}. Merge some files.", parent.where)
    base = _from_file(kind, path, chain)
    tree = merged(base.tree, own.tree)
    return Definition(tree, (tree["name"], *base.names), own.files + base.files)
