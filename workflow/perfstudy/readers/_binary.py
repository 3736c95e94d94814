"""What binutils tell about an executable or a library."""

import os
import re
import tempfile
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from perfstudy.readers._machine_code import INSTRUCTION_SETS, Instruction
from perfstudy.readers._programs import ProgramFailed, lines_of
from perfstudy.readers.profile import SourceLine

_SECONDS_FOR_FLAGS = 10
# A compiler's other flags may hold a path or a secret.
_OF_THE_CODE = re.compile(r"-O\w*|-m(arch|cpu|prefer-vector-width)=[\w.+-]+|-f[\w-]*(vectorize|fast-math)")


class Symbol(NamedTuple):
    name: str
    address: int
    size: int


class Binary:
    def __init__(self, path: Path) -> None:
        self.path = path
        heading = "".join(lines_of("readelf", "-hlW", path))
        machine = re.search(r"Machine: +(.*)", heading)
        self.instruction_set = INSTRUCTION_SETS.get(machine[1] if machine else "")
        segments = re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+)", heading)
        self._segments = [[int(number, 16) for number in segment] for segment in segments]

    def symbols(self, names: Collection[str]) -> list[Symbol]:
        """A stripped library still has those that it exports."""
        for table in ("--defined-only", "--dynamic"):
            rows = (line.split(maxsplit=3) for line in lines_of("nm", "-pS", table, self.path))
            named = ((row[3].strip().partition("@")[0], row) for row in rows if len(row) == 4)
            if found := [
                Symbol(name, int(row[0], 16), int(row[1], 16)) for name, row in named if name in names
            ]:
                return found
        return []

    def code_of(self, symbol: Symbol) -> list[Instruction]:
        """objdump gets the function alone, since it takes seconds to load the symbols of a large binary."""
        offsets = (
            at + symbol.address - start
            for at, start, size in self._segments
            if 0 <= symbol.address - start < size
        )
        if self.instruction_set is None or (offset := next(offsets, None)) is None:
            return []
        with self.path.open("rb") as whole, tempfile.NamedTemporaryFile() as part:
            whole.seek(offset)
            part.write(whole.read(symbol.size))
            part.flush()
            options = "-Dz", "-bbinary", f"-m{self.instruction_set.architecture}", "--no-show-raw-insn"
            try:
                listing = "".join(lines_of("objdump", *options, f"--adjust-vma={symbol.address}", part.name))
            except ProgramFailed:  # it is built for another processor
                return []
        rows = re.findall(
            r"(?m)^ *(\w+):\t(?:(?:bnd|notrack|repz?|[cd]s|data16|\{\w+\}) )*(\S+)[ \t]*(.*)", listing
        )
        return [Instruction(int(at, 16), name, re.split(r"\s+(?:# |//)", rest)[0]) for at, name, rest in rows]

    def lines_at(self, addresses: Iterable[int]) -> dict[int, list[SourceLine]]:
        """Return for each address its line, then the lines that it was inlined from."""
        found: dict[int, list[SourceLine]] = {}
        given = "".join(f"{address:x}\n" for address in addresses)
        output = (line.strip() for line in lines_of("addr2line", "-afi", "-e", self.path, given=given))
        for line in output:
            if line.startswith("0x"):
                chain = found.setdefault(int(line, 16), [])
            elif place := re.match(r"([^?].*):([1-9]\d*)", next(output, "")):
                chain.append(SourceLine(line, os.path.normpath(place[1]), int(place[2])))
        return found

    def flags_by_file(self) -> dict[str, tuple[str, ...]]:
        """Return the flags of each source file whose compiler has recorded them, with -O0 if it had no -O."""
        found, unit = {}, dict[str, str]()
        command = "readelf", "--debug-dump=info", "--dwarf-depth=1"
        with suppress(ProgramFailed):
            for line in lines_of(*command, self.path, seconds=_SECONDS_FOR_FLAGS):
                if "DW_TAG_compile_unit" in line:
                    unit = {}
                elif entry := re.search(r"DW_AT_(producer|name|comp_dir) *: (?:\([^)]*\): )?(.*)", line):
                    unit[entry[1]] = entry[2]
                    if len(unit) == 3 and re.match(r"(GNU [CF]|.*clang version).* -g", unit["producer"]):
                        flags = [word for word in unit["producer"].split() if _OF_THE_CODE.fullmatch(word)]
                        levels = [flag for flag in flags if flag.startswith("-O")] or ["-O0"]
                        file = os.path.normpath(Path(unit["comp_dir"], unit["name"]))
                        found[file] = (levels[-1], *(flag for flag in flags if flag not in levels))
        return found


def demangled(symbols: Collection[str]) -> dict[str, str]:
    """Without their parameters, as perf prints them."""
    names = lines_of("c++filt", "-p", given="".join(f"{symbol}\n" for symbol in symbols))
    return dict(zip(symbols, map(str.strip, names), strict=True))
