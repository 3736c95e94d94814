"""Takes the account, the `ssh` block and passwords out of a study's text, before that is stored."""

import re
from collections.abc import Iterable, Iterator, Sequence
from math import inf
from pathlib import Path

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from perfstudy.spec import document, limits, passwords
from perfstudy.spec.machine import REQUIRED, Machine
from perfstudy.spec.study import StudyFile

ACCOUNT_OPTION = re.compile(r"(?:^|\s)(?:--account[= ]|-A ?)\s*(\S+)")
_MAY_BE_PRIVATE = re.compile(r"ssh|account|-A")


def public_text(text: str, is_machine: bool = False) -> str:
    """Return a YAML file as others may see it. One with an account or `ssh` also loses its comments."""
    text = passwords.hidden(text)
    if not _MAY_BE_PRIVATE.search(text):
        return text
    root = _composed(text)
    if not root or not _scrub(root, is_machine):
        return text
    return _serialized(root)


def describes_a_machine(path: Path) -> bool:
    """Whether a file, or an editor's copy of it, is a machine's or a study's with an account or `ssh`."""
    if not re.search(r"\.ya?ml\b", path.name) or path.stat().st_size > limits.YAML_BYTES:
        return False
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    root = _composed(text) if _MAY_BE_PRIVATE.search(text) else None
    if not isinstance(root, MappingNode):
        return False
    keys = {str(key.value) for key, _ in root.value} - {"extends", "<<"}
    if keys <= Machine.model_fields.keys():
        blocks = [*_mappings(_values([root], "ssh")), *_mappings(_values([root], "scheduler"))]
        has_our_keys = _values([root], "extends") or _values(blocks, "folder") or _values(blocks, "kind")
        return bool(has_our_keys) and _scrub(root, is_machine=True)
    return keys <= StudyFile.model_fields.keys() and _scrub(root, is_machine=False)


def public_settings(settings: Iterable[str]) -> list[str]:
    """Return the `--set` options as others may see them."""
    return list(filter(None, (_public_setting(passwords.hidden(text)) for text in settings)))


def without_account(options: str) -> str:
    return ACCOUNT_OPTION.sub("", options).strip() if ACCOUNT_OPTION.search(options) else options


def _public_setting(text: str) -> str:
    name, _, value = text.partition("=")
    keys, is_structured = name.strip().split("."), document.looks_like_yaml(value)
    is_of_ssh = keys[0] == "ssh" and (len(keys) > 1 or value.lstrip().startswith("{"))
    if is_of_ssh or keys == ["scheduler", "account"]:
        return ""
    if keys[0] not in ("scheduler", "machines") or not _MAY_BE_PRIVATE.search(text):
        return text
    root = node = _composed(value) if is_structured else ScalarNode("tag:yaml.org,2002:str", value)
    if not root or not node:
        return ""
    for key in reversed(keys):
        root = MappingNode("tag:yaml.org,2002:map", [(ScalarNode("tag:yaml.org,2002:str", key), root)])
    if not _scrub(root, is_machine=keys[0] == "scheduler"):
        return text
    if {"ssh", "account"}.intersection(keys):
        return ""
    return f"{name}={node.value if isinstance(node, ScalarNode) else _serialized(node).strip()}"


def _composed(text: str) -> Node | None:
    try:
        root: Node | None = yaml.compose(document.trimmed(text), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        return None
    return root


def _serialized(root: Node) -> str:
    text: str = yaml.serialize(root, Dumper=yaml.BaseDumper, width=inf, allow_unicode=True)
    return text


def _scrub(root: Node, is_machine: bool) -> bool:
    """Return whether there was anything to take out."""
    machines = top = list(_mappings([root]))
    if not is_machine:
        blocks = [*top, *_mappings(_values(top, "experiments"))]
        machines = list(_mappings(_values(blocks, "machines")))
    return any([*map(_scrub_machine, machines)])


def _scrub_machine(machine: MappingNode) -> bool:
    found = bool(_values([machine], "ssh"))
    machine.value = [(key, value) for key, value in machine.value if key.value != "ssh"]
    for scheduler in _mappings(_values([machine], "scheduler")):
        for index, (key, value) in enumerate(scheduler.value):
            is_given = isinstance(value, ScalarNode) and value.value not in ("", "null", "~", REQUIRED)
            if key.value == "account" and is_given:
                scheduler.value[index], found = (key, ScalarNode(value.tag, REQUIRED)), True
            elif key.value in ("options", "request"):
                found |= _scrub_options(value)
    return found


def _scrub_options(options: Node) -> bool:
    entries = options.value if isinstance(options, SequenceNode) else [options]
    naming = [each for each in entries if isinstance(each, ScalarNode) and ACCOUNT_OPTION.search(each.value)]
    for entry in naming:
        entry.value, entry.style = without_account(entry.value) or "null", None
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
