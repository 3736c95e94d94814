"""Reads YAML, and keeps every value as text."""

import codecs
import re
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import yaml

from perfstudy.spec import limits, passwords
from perfstudy.spec.errors import InputError, Where
from perfstudy.spec.tree import Items, Map, Text, Tree, listed

_NO_BREAK_SPACE = re.compile("^[ -]*\xa0|^[^#]*:\xa0")  # where YAML needs a plain one


def read(path: Path) -> Map:
    try:
        with path.open("rb") as file:
            return of_content(file.read(limits.YAML_BYTES + 1), path)
    except OSError as error:
        raise InputError(f"cannot read the file: {error.strerror}.", Where(path)) from None


@lru_cache(maxsize=32)  # a command reads its study and its machine several times
def of_content(data: bytes, path: Path) -> Map:
    where = Where(path, 1)
    if len(data) > limits.YAML_BYTES:
        raise InputError("the file is larger than the limit of 1 MB. Put data under `files`.", where)
    try:
        document = parse(data.decode("utf-8-sig"), where)
    except UnicodeDecodeError as error:
        wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        found = "UTF-16" if wide else "another encoding, perhaps Latin-1 or Windows-1252"
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"the file is not UTF-8 but {found}. Save it as UTF-8.", Where(path, line)) from None
    if not isinstance(document, Map):
        problem = "is empty" if document == "" else "is not a mapping"
        raise InputError(f"the file {problem}. Write lines of the form `key: value`.", document.where)
    return document


def parse(text: str, where: Where) -> Tree:
    text = trimmed(text)
    try:
        root = yaml.compose(text, yaml.BaseLoader)
        return Text.at("", where, blank=True) if root is None else _Converter(where).convert(root)
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, text.split("\n"), where) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        message = f"there is a control character (code {error.character}). Save the file as plain UTF-8."
        raise InputError(message, replace(where, line=line)) from None
    except RecursionError:
        raise InputError("the nesting never ends. Remove the alias that contains itself.", where) from None


def trimmed(text: str) -> str:
    """Editors do not show spaces at the end of a line, so they must not change a hash."""
    return "\n".join(line.rstrip(" \t\r") for line in text.split("\n"))


def looks_like_yaml(value: str) -> bool:
    """Only such an option's value is read as YAML, so that `size=*` and `flags=-a: b` stay as typed."""
    return value.lstrip().startswith(("[", "{", "'", '"'))


def addresses_in(text: str) -> list[str]:
    """Return the addresses whose passwords `parse` masks, as they are written."""
    if passwords.hidden(text) == text:
        return []
    tokens = yaml.scan(trimmed(text), yaml.BaseLoader)
    values = (token.value for token in tokens if isinstance(token, yaml.ScalarToken))
    return [address for value in values for address in passwords.addresses_in(value)]


def _syntax_error(error: yaml.MarkedYAMLError, lines: list[str], where: Where) -> InputError:
    unclosed = any(word in (error.context or "") for word in ("flow", "quoted", "simple key"))
    mark = error.context_mark if unclosed else error.problem_mark
    number = min(mark.line if mark else 0, len(lines) - 1)
    if "\t" in lines[number]:
        message = "there is a tab, which YAML does not allow here. Use spaces."
    elif pasted := [index for index, line in enumerate(lines[: number + 1]) if _NO_BREAK_SPACE.search(line)]:
        number = pasted[-1]  # YAML reads it as a letter, so the error may come lines later
        message = "there is a no-break space, as in text copied from a web page. Type a plain space."
    elif "escape" in (error.problem or ""):
        message = f"{error.problem}. Put text with backslashes in single quotes."
    else:
        cause = ", ".join(filter(None, [error.context, error.problem]))
        message = (
            f"this is not valid YAML: {cause}. Check the indentation, close every bracket and quote, "
            "and quote any text that contains `: `, `{` or `[`."
        )
    return InputError(message, replace(where, line=number + 1))


class _Converter:
    """Converts PyYAML's nodes and counts them, since aliases can make a small file huge."""

    def __init__(self, where: Where) -> None:
        self.start = where
        self.nodes = 0

    def convert(self, node: yaml.Node) -> Tree:
        where = Where(self.start.file, node.start_mark.line + 1, self.start.option)
        self.nodes += 1
        if self.nodes > limits.YAML_NODES:
            message = f"the file expands to more than {limits.YAML_NODES:,} values. Use fewer aliases."
            raise InputError(message, where)
        if isinstance(node, yaml.ScalarNode):
            if "\0" in node.value:
                raise InputError("no program can be given a NUL character. Remove it.", where)
            if re.search("[\ud800-\udfff]", node.value):
                raise InputError("this escape is half a character. Type the character itself.", where)
            is_blank = not node.style and node.value in ("", "~", "null")
            return Text.at(passwords.hidden(node.value), where, is_blank)
        if isinstance(node, yaml.SequenceNode):
            return Items([self.convert(child) for child in node.value], where)
        return self._mapping(node, where)

    def _mapping(self, node: yaml.Node, where: Where) -> Map:
        own: dict[Text, Tree] = {}
        inherited: dict[Text, Tree] = {}
        for key_node, value_node in node.value:
            key, value = self.convert(key_node), self.convert(value_node)
            if isinstance(key, Items | Map):
                raise InputError("a key must be a plain name. Quote text that starts with `{`.", key.where)
            if key == "<<":
                for base in listed(value):
                    if not isinstance(base, Map):
                        raise InputError("`<<` merges mappings only. Give it an alias of one.", key.where)
                    inherited = {**base, **inherited}
            elif key in own:
                first = next(other for other in own if other == key).where.line
                raise InputError(f'"{key}" is repeated; line {first} has it too. Keep one.', key.where)
            else:
                own[key] = value
        return Map({**inherited, **own}, where)
