"""Resolves the names and paths of one study, and follows `extends`."""

import os
from dataclasses import dataclass
from pathlib import Path

from perfstudy.spec import document, limits, lookup, parcel
from perfstudy.spec.errors import InputError
from perfstudy.spec.parcel import FileReference, Index, Kind, Role
from perfstudy.spec.tree import Map, Text, Tree, merged


@dataclass(frozen=True)
class Definition:
    """A file or an inline block, merged over the files that it extends."""

    tree: Map
    names: tuple[str, ...]  # its own, then those that it extends
    files: tuple[Path, ...]


class Finder:
    """For a study in a parcel, names and paths lead to the parcel's copies."""

    def __init__(self, study: Path | None = None) -> None:
        self.index = parcel.index_of(study) if study else Index.model_construct()
        self.index_folder = parcel.index_folder(study) if study else Path()
        self.as_written: set[Path] = set()  # the paths of inputs, with their links
        self._located: dict[tuple[object, ...], tuple[FileReference, Path]] = {}

    @property
    def located(self) -> list[tuple[FileReference, Path]]:
        """All that it has resolved. That is what a parcel must hold."""
        return [*self._located.values()]

    def file(self, kind: Kind, name: Text, after: Path | None = None) -> Path:
        """Return the file for a name or a path. With `after`, return the next one in the search order."""
        reference = FileReference(kind, name, name, after)
        return self._noted(reference, self._copy_of(reference) or lookup.find(kind, name, after))

    def path(self, role: Role, entry: Text, text: str) -> Path:
        """Resolve the path of an input. `text` is the entry with the case's variables expanded."""
        reference = FileReference(role, entry, text)
        written = text if role in ("template", "address") else os.path.expandvars(text)
        self.as_written.add(entry.where.folder / os.path.expanduser(written))  # noqa: PTH111 - it never raises
        return self._noted(reference, self._copy_of(reference) or entry.path(written))

    def definition(self, kind: Kind, reference: Tree) -> Definition:
        if isinstance(reference, Text):
            return self.definition_in(kind, self.file(kind, reference))
        if not isinstance(reference, Map):
            raise InputError(
                f"this list cannot be one {kind}. Give a name, a path or a mapping.", reference.where
            )
        if not reference.value("name") and not reference.value("extends"):
            raise InputError(f'this inline {kind} lacks "name". Add it.', reference.where)
        return self._extended(kind, reference, ())

    def definition_in(self, kind: Kind, path: Path, chain: tuple[Path, ...] = ()) -> Definition:
        tree = document.read(path)
        if not tree.value("name"):
            stem = path.parent.name if path.name == "study.yaml" else path.stem
            tree = tree.replacing(name=Text.at("-".join(stem.split()), tree.where))
        return self._extended(kind, tree, (*chain, path), path)

    def _extended(
        self, kind: Kind, tree: Map, chain: tuple[Path, ...], file: Path | None = None
    ) -> Definition:
        own = Definition(tree.without("extends"), (tree.value("name"),), (file,) if file else ())
        parent = tree.value("extends")
        if parent is None:
            return own
        if not isinstance(parent, Text):
            raise InputError(f"extends takes one name or path. Name one {kind}.", parent.where)
        path = self.file(kind, parent, after=file)
        route = " -> ".join(link.stem for link in (*chain, path))
        if path in chain:
            raise InputError(f"extends forms a cycle: {route}. Remove one link.", parent.where)
        if len(chain) > limits.DEPTH:
            problem = f"extends is deeper than {limits.DEPTH}: {route}."
            raise InputError(f"{problem} Merge some files.", parent.where)
        base = self.definition_in(kind, path, chain)
        tree = merged(base.tree, own.tree)
        return Definition(tree, (tree["name"], *base.names), own.files + base.files)

    def _copy_of(self, reference: FileReference) -> Path | None:
        file = reference.entry.where.file
        if not self.index.paths or (file and not file.is_relative_to(self.index_folder)):
            return None
        copy = self.index.paths.get(reference.key(file.parent.parent.name if file else ""))
        return (self.index_folder / copy).resolve() if copy else None

    def _noted(self, reference: FileReference, path: Path) -> Path:
        key = (reference.role, reference.entry.where, str(reference.text), reference.extender)
        self._located.setdefault(key, (reference, path))
        return path
