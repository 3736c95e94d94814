"""A pattern of `logs` or `profiles`: a glob in which `{name}` spells a variable's value."""

import re
from typing import Annotated

from pydantic import AfterValidator

from perfstudy.spec.names import BIND, OF_EVERY_CASE, PER_NODE, is_reserved
from perfstudy.spec.tree import Text

PIECE = re.compile(r"\{(?P<name>[A-Za-z][A-Za-z0-9_]*)\}|(?P<set>\[!?\]?[^]/]*\])|\*+|.", re.DOTALL)
OWNERS = ("machine", "application")  # their values are the study's, and are no variables
LIKE_A_STAR = ("repeat", "rank")  # they tell the files of one case apart
_MOST_WILDCARDS = 8  # in one part of a path


def names_in(pattern: str) -> list[str]:
    return [*dict.fromkeys(piece["name"] for piece in PIECE.finditer(pattern) if piece["name"])]


def variables_in(pattern: str) -> list[str]:
    return [name for name in names_in(pattern) if name not in (*OWNERS, *LIKE_A_STAR)]


def is_literal(part: str) -> bool:
    return not any(piece["name"] or piece["set"] or piece[0][0] in "*?" for piece in PIECE.finditer(part))


def _checked(pattern: Text) -> Text:
    if not pattern.strip("/") or not pattern.isprintable():
        raise ValueError("is no pattern of files. Write it like 'old/run_{nodes}.log'")
    if any(piece[0] in "{}" for piece in PIECE.finditer(pattern)):
        raise ValueError("has braces around no name. Write a variable like {nodes}, and a real brace as [{]")
    if re.search(r"\$(?!\w)", pattern):
        raise ValueError("has a $ before no name. Write a variable like {nodes}, and your shell's like $WORK")
    for name in variables_in(pattern):
        if is_reserved(name) and name not in (*OF_EVERY_CASE, PER_NODE, BIND):
            raise ValueError(f'spells "{name}", which is reserved. Rename it, say to {{my_{name}}}')
    for part in pattern.split("/"):
        if sum(bool(piece["name"] or piece[0][0] == "*") for piece in PIECE.finditer(part)) > _MOST_WILDCARDS:
            raise ValueError(f"has over {_MOST_WILDCARDS} variables and stars in one name. Use fewer")
    return pattern


NamePattern = Annotated[Text, AfterValidator(_checked)]
