"""Minimal bash parsing: which variables a text uses, and which word of a command is the program."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

VARIABLE = re.compile(r"\$(?:([A-Za-z_]\w*)|\{([A-Za-z_]\w*)\})", re.ASCII)
_CLOSER = {"'": "'", '"': '"', "`": "`", "(": ")", "${": "}"}
_LAUNCHER = re.compile(
    r"(mpiexec|mpirun)(\.(hydra|mpich|openmpi))?|srun|aprun|jsrun|ibrun|prterun|orterun|oshrun"
)


@cache
def mentioned(text: str) -> frozenset[str]:
    """Return the variables that a command or a value may expand."""
    names = re.findall(r"\$\{?[#!]?([A-Za-z_]\w*)", text)
    for arithmetic in re.findall(r"\(\((.*?)\)\)", text):
        names += re.findall(r"[A-Za-z_]\w*", arithmetic)
    return frozenset(names)


def expanded(text: str, variables: Mapping[str, str]) -> str:
    """Substitute the known variables, and leave the others."""
    return VARIABLE.sub(lambda match: variables.get(match[1] or match[2], match[0]), text)


@dataclass(frozen=True)
class Command:
    """One command, split where the launcher and the tool are inserted."""

    assignments: str
    program: str
    rest: str


@cache
def command(text: str) -> Command:
    """Split a command. Raise ValueError if the text is not one command."""
    found = spans(text)
    first = next((span for span in found if not re.match(r"[A-Za-z_]\w*=", text[span[0] :])), None)
    if first is None:
        raise ValueError("names no program. Add the one to run")
    return Command(text[: first[0]], text[first[0] : first[1]], text[first[1] : found[-1][1]])


def launcher_in(text: str) -> str:
    """Return the parallel launcher that a command starts, also behind `timeout` and its kin, or ""."""
    if with_options := re.search(rf"""(?:^|[\s/'"]|:-)({_LAUNCHER.pattern})['"}}]* +-""", text):
        return with_options[1]
    for word in words(text):
        name = word.strip("'\"").rpartition("/")[2]
        if _LAUNCHER.fullmatch(name):
            return name
        if name not in ("env", "time", "exec", "command", "nice", "nohup") and not re.match(r"-|\w+=", word):
            break
    return ""


def words(text: str) -> list[str]:
    return [text[start:end] for start, end in spans(text)]


def spans(text: str) -> list[tuple[int, int]]:
    """Return the start and end of each word. Quotes and substitutions are part of a word."""
    found: list[tuple[int, int]] = []
    waiting: list[str] = []  # the closing quotes and brackets still to come
    in_word = False
    skip_to = 0
    for match in re.finditer(r"\\\n|\\[^']|\$\{|[<>]&|&>|\|[|&]?|.", text, re.DOTALL):
        token, top = match[0], waiting[-1] if waiting else ""
        if match.start() < skip_to:
            continue
        if not top:
            if token == "#" and not in_word:
                skip_to = (text + "\n").index("\n", match.start())
                continue
            if token == "<" and text.startswith("<<", match.start()) and "\n" in text[match.start() :]:
                return [*found, (match.start(), len(text))]  # a here-document takes the rest
            if token in (";", "&", "||") or (token == "\n" and found):
                raise ValueError(
                    "is more than one command, so a launcher cannot go in front of it. "
                    "Move the others to `prepare` or `finish`, or into a script"
                )
            if token in (" ", "\t", "\n", "\\\n"):
                in_word = False
                continue
            in_word = in_word and token[0] not in "<>|"
        if token == "\\" and top != "'":
            skip_to = match.end() + 1
        elif token == top:
            waiting.pop()
        elif top != "'" and token in _CLOSER:
            substitution = token in ("`", "${") or text[match.start() - 1 : match.end()] == "$("
            if top != '"' or substitution:
                waiting.append(_CLOSER[token])
        found.append((found.pop()[0] if in_word else match.start(), max(match.end(), skip_to)))
        in_word = True
    if waiting:
        raise ValueError(f"lacks a closing {waiting[-1]}. Add it")
    return found
