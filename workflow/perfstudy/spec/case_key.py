"""The key by which a case is found again: in a plan, a manifest, a strategy's choices and the results."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from perfstudy.spec.names import PLAIN


@dataclass(frozen=True, eq=False)
class CaseKey:
    """It stays the same when the case's hashes change. The order of its variables does not count."""

    machine: str
    application: str
    variables: Mapping[str, str]
    tool: str = PLAIN
    tool_variables: Mapping[str, str] = field(default_factory=dict)
    revision: str = ""  # of the source, if `gate` or `bisect` chose it
    match: str = ""  # names the revisions that are measured in turns

    @cached_property
    def values(self) -> dict[str, str]:
        """All that it holds, by name, in the order of a table's columns. A plain case has no `tool`."""
        values = {"machine": self.machine, "application": self.application, **self.variables}
        if self.match or self.revision:  # no variable's name has a dot
            values |= {"source.revision": self.revision, "source.match": self.match}
        if self.tool != PLAIN:
            values |= {"tool": self.tool, **self.tool_variables}
        return values

    def count(self, name: str) -> int:
        """Return its ranks, threads, GPUs or nodes."""
        return int(self.variables[name])

    @property
    def cores(self) -> int:
        return self.count("ranks") * self.count("threads")

    @property
    def cores_per_node(self) -> float:
        return self.cores / self.count("nodes")

    @property
    def plain(self) -> "CaseKey":
        """The same case without a tool."""
        return self if self.tool == PLAIN else replace(self, tool=PLAIN, tool_variables={})

    @property
    def unmatched(self) -> "CaseKey":
        """The same case as the study has it, in no match and at no revision."""
        return replace(self, revision="", match="")

    @cached_property
    def _content(self) -> frozenset[tuple[str, str]]:
        return frozenset(self.values.items())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, CaseKey) and self._content == other._content

    def __hash__(self) -> int:
        return hash(self._content)
