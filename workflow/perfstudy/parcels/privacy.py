"""Takes the author's account and `ssh` block out of what a bundle holds."""

import re
from collections.abc import Iterable, Iterator, Sequence
from math import inf
from pathlib import Path

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from perfstudy.spec.machine import REQUIRED
from perfstudy.spec.parcel import Kind

ELSEWHERE = "/elsewhere"  # stands for the folder that the results were made in
_ACCOUNT_OPTION = re.compile(r"(?:^|\s)(?:--account[= ]|-A ?)\s*(\S+)")
_PRIVATE_SETTING = re.compile(r"\s*(ssh\s*=\s*\{|ssh\.|scheduler\.account\s*=)")


class Scrubber:
    """It remembers what it has taken out, to find that wherever else it was written."""

    def __init__(self) -> None:
        self.accounts: set[str] = set()
        self.folders: set[str] = set()

    def definition(self, path: Path, kind: Kind) -> bytes:
        """A file with nothing to hide stays as it is. Any other is written anew, without its comments."""
        content = path.read_bytes()
        lines = (line.rstrip(" \t\r") for line in content.decode("utf-8-sig").split("\n"))
        root = yaml.compose("\n".join(lines), yaml.BaseLoader)
        assert root
        top = [*_mappings([root])]
        blocks = [*top, *_mappings(_values(top, "experiments"))]
        machines = {"machine": top, "study": [*_mappings(_values(blocks, "machines"))]}.get(kind, [])
        if not any([*map(self._scrub, machines)]):
            return content
        return yaml.serialize(root, Dumper=yaml.BaseDumper, width=inf, allow_unicode=True).encode()

    def settings(self, settings: Iterable[str]) -> list[str]:
        def is_private(text: str) -> bool:
            is_of_a_machine = re.match(r"\s*(scheduler|machines)\b", text)
            names_one = re.search(r"\b(account|ssh)\b|\W-A", text)
            return bool(_PRIVATE_SETTING.match(text) or (is_of_a_machine and names_one))

        return [text for text in settings if not is_private(text)]

    def output(self, content: bytes) -> bytes:
        for folder in sorted(self.folders, key=len, reverse=True):
            content = re.sub(
                re.escape(folder.encode(errors="surrogateescape")) + rb"(?![\w.-])",
                ELSEWHERE.encode(),
                content,
            )
        return content

    def shows_account(self, content: bytes) -> bool:
        accounts = (re.escape(account.encode()) for account in self.accounts - {REQUIRED})
        return any(re.search(rb"(?<![A-Za-z0-9.])%b(?![A-Za-z0-9])" % each, content) for each in accounts)

    def _scrub(self, machine: MappingNode) -> bool:
        """Return whether there was anything to take out."""
        found = bool(_values([machine], "ssh"))
        machine.value = [(key, value) for key, value in machine.value if key.value != "ssh"]
        for scheduler in _mappings(_values([machine], "scheduler")):
            for index, (key, value) in enumerate(scheduler.value):
                if (
                    key.value == "account"
                    and isinstance(value, ScalarNode)
                    and value.value not in ("", "null", "~", REQUIRED)
                ):
                    self.accounts.add(value.value)
                    scheduler.value[index], found = (key, ScalarNode(value.tag, REQUIRED)), True
                elif key.value in ("options", "request"):
                    found |= self._scrub_options(value)
        return found

    def _scrub_options(self, options: Node) -> bool:
        entries = options.value if isinstance(options, SequenceNode) else [options]
        naming = [
            each for each in entries if isinstance(each, ScalarNode) and _ACCOUNT_OPTION.search(each.value)
        ]
        for entry in naming:
            self.accounts.update(_ACCOUNT_OPTION.findall(entry.value))
            entry.value, entry.style = _ACCOUNT_OPTION.sub("", entry.value).strip() or "null", None
        if isinstance(options, SequenceNode):
            options.value = [each for each in entries if each not in naming or each.value != "null"]
        return bool(naming)


def _mappings(nodes: Iterable[Node]) -> Iterator[MappingNode]:
    """Yield the mappings among these nodes and in their lists, with those that `<<` merges into them."""
    for node in nodes:
        if isinstance(node, SequenceNode):
            yield from _mappings(node.value)
        elif isinstance(node, MappingNode):
            yield node
            yield from _mappings(_values([node], "<<"))


def _values(mappings: Sequence[MappingNode], name: str) -> list[Node]:
    return [value for mapping in mappings for key, value in mapping.value if key.value == name]
