"""What a study's cases ask of the world. `Resolver` answers each once."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from perfstudy.spec.application import Application
from perfstudy.spec.errors import Where
from perfstudy.spec.parcel import Role
from perfstudy.spec.shell import expanded, mentioned
from perfstudy.spec.tree import Text
from perfstudy.store.hashes import digest_of


@dataclass(frozen=True)
class Revision:
    """A commit that takes the place of the working tree, for everything that lies in its repository."""

    commit: str
    source: "WantedSource"  # of the case's own application, which names the repository


@dataclass(frozen=True)
class WantedSource:
    name: str  # a hash of the source as written, the same on every host
    where: Where
    revision: Revision | None
    application: Application = field(compare=False)
    options: Mapping[str, str] = field(compare=False)

    @classmethod
    def of(
        cls, application: Application, options: Mapping[str, str], revision: Revision | None = None
    ) -> "WantedSource":
        written = application.source.written if application.source else {}
        name = digest_of(
            application=application.name,
            source={key: expanded(text, options) for key, text in written.items()},
            commit=revision.commit if revision else None,
            commands=application.fetch,
            variables=_among(options, application.fetch),
        )
        return cls(name, next(iter(written.values()), application.name).where, revision, application, options)

    @property
    def written(self) -> dict[str, Text]:
        return self.application.source.written if self.application.source else {}

    @property
    def is_the_revisions_own(self) -> bool:
        return self.revision is not None and self.revision.source.application is self.application

    @property
    def variables(self) -> dict[str, str]:
        """Those that its `fetch` commands see."""
        return _among(self.options, self.application.fetch)


def _among(options: Mapping[str, str], commands: str) -> dict[str, str]:
    return {name: value for name, value in options.items() if name in mentioned(commands)}


@dataclass(frozen=True)
class Named:
    """A file, image or conda file. `text` is the study's entry with the case's variables expanded."""

    role: Role
    entry: Text
    where: Where
    text: str
    revision: Revision | None

    @classmethod
    def of(cls, role: Role, entry: Text, variables: Mapping[str, str], revision: Revision | None) -> "Named":
        return cls(role, entry, entry.where, expanded(entry, variables), revision)


@dataclass(frozen=True, eq=False)
class Section:
    """An environment block as one step sees it."""

    title: str
    conda: Named | None = None
    modules: tuple[str, ...] = ()
    setup: str = ""
    env: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, Named] = field(default_factory=dict)
    unload: tuple[str, ...] = ()  # module rules of conflicts that are fixed by unloading
    container: Named | None = None


@dataclass(frozen=True, eq=False)
class WantedBash:
    """A step's bash, which may name programs, scripts and variables of the user's."""

    sections: tuple[Section, ...]
    variables: Mapping[str, str]
    commands: tuple[str, ...]
    run: str
    request: str
    revision: Revision | None


@dataclass(frozen=True, eq=False)
class WantedDeck:
    template: Named
    variables: Mapping[str, str]
    files: Mapping[str, Named]
    made: tuple[str, ...]  # the names of the paths that lie in the store


Wanted = WantedSource | Named | WantedBash | WantedDeck
