"""A study's inputs as they were found. Planning needs nothing else of the world."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar

from perfstudy.inputs.templates import Deck
from perfstudy.inputs.wanted import Named, WantedBash, WantedDeck, WantedSource
from perfstudy.spec.errors import InputError
from perfstudy.spec.parcel import Supply
from perfstudy.store.hashes import Listing, Outside, digest_of


@dataclass(frozen=True)
class Copy:
    """A `path` source as it is now."""

    kind: ClassVar = "copy"
    path: Path
    listing: Listing | None  # None if it cannot be read


@dataclass(frozen=True)
class Clone:
    kind: ClassVar = "clone"
    address: str
    ref: str
    unpinned: str  # the source's hash until --refetch moves it
    commit: str = ""  # that --refetch has moved it to


@dataclass(frozen=True)
class Checkout:
    """A part of a working tree, as it was at a commit."""

    kind: ClassVar = "checkout"
    address: str
    commit: str
    inside: str  # "" for the whole repository
    ignored: tuple[str, ...] = ()  # the files in it that git ignores, which are linked as they are now
    keeps_tree: bool = False  # whether the whole repository stays in `work`, for a script to find its way in


@dataclass(frozen=True)
class Download:
    kind: ClassVar = "download"
    address: str
    sha256: str
    written: str  # the address in the study, which may be a relative path


@dataclass(frozen=True)
class Pull:
    kind: ClassVar = "pull"
    address: str


@dataclass(frozen=True, eq=False)
class Source:
    """What one fetch step gets."""

    title: str
    name: str  # a hash of the source as written, the same on every host; "" for an image
    origin: Copy | Clone | Checkout | Download | Pull | None
    commands: str = ""
    variables: Mapping[str, str] = field(default_factory=dict)
    version: str = ""  # what git calls its content, if that stands for the commit
    supply: Supply | None = None  # from a parcel, with an absolute `tree`

    @property
    def listing(self) -> Listing | None:
        return self.origin.listing if isinstance(self.origin, Copy) else None

    @property
    def is_from_git(self) -> bool:
        return isinstance(self.origin, Clone | Checkout)

    @property
    def address(self) -> str:
        """Where it is cloned or downloaded from, or ""."""
        return self.origin.address if isinstance(self.origin, Clone | Checkout | Download) else ""

    @property
    def content(self) -> str:
        """A hash of a `path` source for comparing machines. Each machine's copy has other YAML files."""
        files = self.listing.files if self.listing else {}
        own = {name: digest for name, digest in files.items() if not name.endswith((".yaml", ".yml"))}
        return digest_of(files=own) if own else ""


@dataclass(frozen=True, eq=False)
class Input:
    """A file or folder of the user's. Steps read it in place, unless a commit had another."""

    path: Path
    listing: Listing | None  # None if it cannot be read
    watch: tuple[object, ...]  # the bash that fails if it has changed since
    version: str = ""  # what git calls its content at the case's commit
    source: Source | None = None  # fetches it as it was at that commit


def image_digest(image: Input | Source) -> str:
    """An image goes by its content, and one that is pulled by its address."""
    if isinstance(image, Input):
        return image.listing.digest if image.listing else "missing"
    assert isinstance(image.origin, Pull)
    return digest_of(image=image.origin.address)


@dataclass(frozen=True, eq=False)
class Packages:
    """A conda environment."""

    title: str
    digest: str
    specs: tuple[str, ...]
    channels: tuple[str, ...]
    prefix: Path  # in the user's cache, where all stores share it
    pins: tuple[str, ...]  # the packages that a bundle's author had


@dataclass(frozen=True, eq=False)
class Uses:
    """What a step's bash takes from the user."""

    outside: Outside = field(default_factory=Outside)
    watches: tuple[tuple[object, ...], ...] = ()
    data: tuple[Path, ...] = ()  # further files that it names. Only the step can tell them from its output
    software: str = ""  # a hash of all that the study says about which modules, compilers and MPI to use
    origins: tuple[tuple[str, Path], ...] = ()  # the data that the shell leads to, by a hash of the word
    names: tuple[str, ...] = ()  # of further programs, which the step looks up
    library_folders: tuple[Path, ...] = ()  # the user's, on LD_LIBRARY_PATH
    outputs: frozenset[Path] = frozenset()  # the files that its commands redirect output to
    absent: tuple[Path, ...] = ()  # the files that it names, and that are not there now
    expands: tuple[str, ...] = ()  # the variables that its commands may take from the user's shell

    def with_decks(self, decks: Iterable[Deck]) -> "Uses":
        """A deck may well name its program's output, so a file that changes during the step is that."""
        files = [file for deck in decks for file in deck.files if file not in self.data]
        if not files:
            return self
        return replace(self, data=(*self.data, *files), outputs=self.outputs.union(files))

    @property
    def searched(self) -> str:
        """A hash of where libraries are looked for."""
        return digest_of(folders=list(map(str, self.library_folders))) if self.library_folders else ""


@dataclass(frozen=True)
class Inputs:
    sources: dict[WantedSource, Source] = field(default_factory=dict)
    files: dict[Named, Input] = field(default_factory=dict)
    images: dict[Named, Input | Source] = field(default_factory=dict)
    packages: dict[Named, Packages] = field(default_factory=dict)
    uses: dict[WantedBash, Uses] = field(default_factory=dict)
    decks: dict[WantedDeck, Deck] = field(default_factory=dict)
    passwords: dict[str, str] = field(default_factory=dict)
    missing: dict[Path, InputError] = field(default_factory=dict)  # these stop a run, but not a plan

    @property
    def all_sources(self) -> list[Source]:
        """Those of applications, and of files at a commit."""
        of_files = (file.source for file in self.files.values())
        return [*{source.name: source for source in (*self.sources.values(), *of_files) if source}.values()]

    @property
    def listings(self) -> list[Listing]:
        found = [source.listing for source in self.sources.values()]
        found += [file.listing for file in self.files.values()]
        for uses in self.uses.values():
            found += [*uses.outside.programs, *uses.outside.beside]
        return [*dict.fromkeys(filter(None, found))]
