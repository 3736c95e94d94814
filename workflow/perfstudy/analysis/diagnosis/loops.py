"""A profile's loops, placed in the study's source."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from perfstudy.readers.profile import Loop
from perfstudy.spec.passwords import without_secrets

_IN_A_BUILD = re.compile(r"/builds/([^/]+)/(source|build)/(.+)")
_C = re.compile(r"\.(c|h|cc|hh|[ch]pp|[ch]xx|C|H|cu|cuh|hip|[it]pp|inl)")
_FORTRAN = re.compile(r"\.[fF](or|77|90|95|03|08|18)?")
_FIXED_FORM = re.compile(r"\.[fF](or|77)?")
_WITHOUT_AVX = re.compile(r"-march=(x86-64(-v2)?|nocona|core2|nehalem|westmere)")
_NO_VECTORISER = re.compile(r"-O[1gz]?|-fno-(tree-)?(loop-)?vectorize")
# Where a secret would stand: strings and comments. Fortran's directives look like comments.
_C_TEXT = re.compile(
    r"""R"(\w*)\(.*?\)\1"|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'|//(?:\\\n|[^\n])*|/\*.*?\*/""", re.DOTALL
)
_GOES_ON = r"&[ \t]*\n(?:[ \t]*(?:!.*)?\n)*|\n(?:[ \t]*(?:!.*)?\n)*(?=     [^ 0\n]|\t[1-9])"  # in either form
_FORTRAN_TEXT = re.compile(rf"""("|')(?:{_GOES_ON}|(?!\1).)*\1?|!(?!\$(?i:omp|acc)).*|/\*(?s:.*?)\*/""")
_MOST_LINES, _LONGEST_LINE, _LARGEST_FILE = 12, 160, 5_000_000


@dataclass(frozen=True)
class PlacedLoop:
    loop: Loop
    share: float  # of the profile's time on the host
    function: str
    file: str = ""  # within the study's source, or else only its last name
    line: int | None = None
    body: tuple[int, ...] = ()
    source: Path | None = None  # the copy that it was built from

    @property
    def where(self) -> str:
        return f"{self.file}:{self.line}" if self.file else self.function

    @property
    def is_fortran(self) -> bool:
        return bool(_FORTRAN.fullmatch(PurePosixPath(self.file).suffix))

    @property
    def could_be_wider(self) -> bool:
        """Whether its flags hold its vectors back. A short loop has narrow ones with any flags."""
        if self.loop.vector_bits == 256:
            return "-mprefer-vector-width=512" not in self.loop.flags
        return all(_WITHOUT_AVX.fullmatch(flag) for flag in self.loop.flags if flag.startswith("-march="))

    @property
    def is_unoptimised(self) -> bool:
        return self.loop.flags[:1] == ("-O0",)

    @property
    def remark(self) -> str:
        """Where the vectoriser is off it says nothing, and the flags tell why."""
        if self.loop.remark or self.loop.vector_bits != 0:
            return self.loop.remark
        if self.is_unoptimised:
            return "the build is not optimised"
        off = [flag for flag in self.loop.flags if _NO_VECTORISER.fullmatch(flag)]
        return f"the vectoriser is off with {off[0]}" if off else ""

    def source_lines(self) -> tuple[dict[int, str], int]:
        """Return its first lines by number, without strings and comments, and how many more it has."""
        if not self.source or not self.line or not (lines := _code_in(self.source)):
            return {}, 0
        own = (self.line, *self.body)
        # A compiler moves code from the top of the function into the loop.
        first = min(each for each in own if each > self.line - _MOST_LINES)
        numbered = {number: lines[number - 1] for number in range(first, min(max(own), len(lines)) + 1)}
        code = [(number, text) for number, text in numbered.items() if text]
        return dict(code[:_MOST_LINES]), len(code[_MOST_LINES:])


def placed(loop: Loop, host_seconds: float, builds: Mapping[str, Path]) -> PlacedLoop:
    """`builds` has the study's build folders by name. A loop of a system header goes to its caller."""
    share = min(1.0, loop.seconds / (host_seconds or 1))
    for place in loop.places:
        if (found := _IN_A_BUILD.search(place.file)) and found[1] in builds:
            source = _own_source(builds[found[1]], found[2], found[3])
            return PlacedLoop(loop, share, place.function, found[3], place.line, place.body, source)
    if loop.places:
        place = loop.places[0]
        return PlacedLoop(loop, share, place.function, PurePosixPath(place.file).name, place.line)
    return PlacedLoop(loop, share, loop.function)


def _own_source(build: Path, folder: str, name: str) -> Path | None:
    """A build may have generated or changed a file, and a link may lead anywhere."""
    root = (build / "source").resolve()
    file, compiled = (root / name).resolve(), build / folder / name
    if not (file.is_relative_to(root) and file.is_file() and compiled.is_file()):
        return None
    is_hidden = any(part.startswith(".") for part in file.relative_to(root).parts)
    is_private = not file.stat().st_mode & 0o044
    if is_hidden or is_private or max(file.stat().st_size, compiled.stat().st_size) > _LARGEST_FILE:
        return None
    return file if folder == "source" or file.read_bytes() == compiled.read_bytes() else None


def _code_in(file: Path) -> list[str]:
    text = file.read_text("utf-8", "replace")
    if _FIXED_FORM.fullmatch(file.suffix):
        text = re.sub(r"(?m)^[cC*](?!\$).*", "", text)
        text = re.sub(r"""(?m)^(.{71}) [^'"\n]+$""", r"\1", text)  # a remark after column 72
    if _FORTRAN.fullmatch(file.suffix):
        text = _FORTRAN_TEXT.sub(_blanked, text)
    elif _C.fullmatch(file.suffix):
        text = _C_TEXT.sub(_blanked, text)
    else:
        return []
    lines = (line.rstrip().expandtabs(4) for line in without_secrets(text).split("\n"))
    return [
        line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE].rpartition(' ')[0]} …"
        for line in lines
    ]


def _blanked(found: re.Match[str]) -> str:
    if len(found[0]) <= 4 and found[0][0] == "'":  # one character
        return found[0]
    return ("" if found[0][0] in "/!" else '"…"') + "\n" * found[0].count("\n")
