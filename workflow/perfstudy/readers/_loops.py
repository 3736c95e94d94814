"""From perf's samples to the loops that they fell in.

A symbol and an offset find an address whether or not the binary can be moved, and in any release of perf.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from perfstudy.readers._binary import Binary, Symbol, demangled
from perfstudy.readers._machine_code import MachineLoop, loops_in, summary_of
from perfstudy.readers._names import source_name
from perfstudy.readers._perf_script import is_runtime
from perfstudy.readers.profile import Loop

FIELDS = ("-F", "period,event,ip,sym,symoff,dso", "--no-inline", "--no-demangle")
_FRAME = re.compile(r"([0-9a-f]+) (\S+?)(?:@\S*?)?(?:\+0x([0-9a-f]+))? \((.*)\)$")
_HEAD = re.compile(r" *(\d+) +(\S+): *")
_MATHEMATICS = re.compile(r"/lib(m|mvec|imf|svml)[.-][^/]*$")  # their time belongs to the calling loop
_MOST_FUNCTIONS, _MOST_LOOPS = 200, 50
_LEAST_SHARE = 0.002
_PAGE = 4096


class Site(NamedTuple):
    binary: str
    symbol: str
    offset: int  # in the symbol
    in_page: int  # which tells symbols of the same name apart


class _Function:
    def __init__(self, binary: Binary, symbol: Symbol) -> None:
        self.binary, self.symbol = binary, symbol
        self._code = binary.code_of(symbol)
        self._loops = (
            loops_in(self._code, binary.instruction_set) if binary.instruction_set and self._code else []
        )

    def loop_at(self, offset: int) -> MachineLoop | None:
        """Code that we cannot decode counts as one loop of no known width."""
        address = self.symbol.address + offset
        if not self._code:
            return MachineLoop(self.symbol.address, self.symbol.address, (), None, 0, False)
        return next((loop for loop in self._loops if loop.start <= address <= loop.branch), None)

    @cached_property
    def is_scalar(self) -> bool:
        known = self.binary.instruction_set
        meanings = {each.address: known.meaning(each) for each in self._code} if known else {}
        return summary_of(meanings, 0, 0).vector_bits == 0


def sites_in(lines: Iterable[str], event: str) -> Counter[tuple[Site, ...]]:
    """Add up the periods of each sampled site, with its caller. A sample in MPI or OpenMP has no site."""
    periods = Counter[tuple[Site, ...]]()
    for period, frames in _samples(lines, event):
        sites = [
            Site(found[4], found[2], int(found[3] or "0", 16), int(found[1], 16) % _PAGE)
            for found in filter(None, map(_FRAME.match, frames))
        ]
        is_waiting = bool(sites) and is_runtime(sites[0].binary.rpartition("/")[2])
        outside = [site for site in sites if not _MATHEMATICS.search(site.binary)]
        periods[() if is_waiting else tuple(outside[:2])] += period
    return periods


def _samples(lines: Iterable[str], event: str) -> Iterator[tuple[int, list[str]]]:
    period, frames = 0, list[str]()
    for line in lines:
        if line.startswith("\t"):
            frames.append(line.strip())
        elif head := _HEAD.match(line):
            if period:
                yield period, frames
            period, frames = int(head[1]) if head[2] == event else 0, [line[head.end() :].strip()]
    if period:
        yield period, frames


def loops_of(periods: Counter[tuple[Site, ...]], seconds: float, recorded: float) -> list[Loop]:
    """Return the longest loops, in binaries unchanged since `recorded`. All periods stand for `seconds`."""
    scale = seconds / (periods.total() or 1)
    functions = _functions(periods, recorded)
    spent: dict[tuple[_Function, MachineLoop], Counter[int]] = defaultdict(Counter)  # by address
    for sites, period in periods.items():
        for site in sites:
            if not (function := functions.get(site)):
                break
            if loop := function.loop_at(site.offset):
                spent[function, loop][function.symbol.address + site.offset] += period
                break
            if not function.is_scalar:  # else it is the body of its caller's loop
                break
    longest = sorted(spent, key=lambda key: -spent[key].total())[:_MOST_LOOPS]
    longest = [key for key in longest if spent[key].total() * scale >= _LEAST_SHARE * seconds]
    loops: list[Loop] = []
    for binary in dict.fromkeys(function.binary for function, _ in longest):
        loops += _described(binary, {key: spent[key] for key in longest if key[0].binary is binary}, scale)
    return sorted(_merged(loops), key=lambda loop: -loop.seconds)


def _functions(periods: Counter[tuple[Site, ...]], recorded: float) -> dict[Site, _Function]:
    """Decode the longest functions, and find each site's."""
    weights = Counter[tuple[str, str]]()
    for sites, period in periods.items():
        for site in sites:
            weights[site.binary, site.symbol] += period
    wanted = defaultdict[str, set[str]](set)
    for (binary, name), _ in weights.most_common(_MOST_FUNCTIONS):
        wanted[binary].add(name)
    named = defaultdict[tuple[str, str], list[_Function]](list)
    for name, symbols in wanted.items():
        path = Path(name)
        if (
            path.is_absolute()
            and path.is_file()
            and path.stat().st_mtime <= recorded
            and not is_runtime(path.name)
        ):
            opened = Binary(path)
            for symbol in opened.symbols(symbols):
                named[name, symbol.name].append(_Function(opened, symbol))
    found = {}
    for site in {site for sites in periods for site in sites}:
        namesakes = named.get((site.binary, site.symbol), ())
        fitting = [each for each in namesakes if (each.symbol.address + site.offset) % _PAGE == site.in_page]
        if len(fitting) == 1:
            found[site] = fitting[0]
    return found


def _described(
    binary: Binary, spent: Mapping[tuple[_Function, MachineLoop], Counter[int]], scale: float
) -> Iterator[Loop]:
    heads = {key: key[1].branch if key[1].addresses else spent[key].most_common(1)[0][0] for key in spent}
    lines = binary.lines_at({*heads.values(), *(address for _, loop in spent for address in loop.addresses)})
    flags = binary.flags_by_file() if any(lines.values()) else {}
    chains = {key: lines.get(address, []) for key, address in heads.items()}
    names = demangled(
        {
            *(function.symbol.name for function, _ in spent),
            *(each.function for chain in chains.values() for each in chain),
        }
    )
    for (function, loop), chain in chains.items():
        inside = {each for address in loop.addresses for each in lines.get(address, ())}
        places = []
        for place in chain:
            own = [each.line for each in inside if (each.function, each.file) == (place.function, place.file)]
            symbol = function.symbol.name if place is chain[-1] else place.function
            name = _without_underscore(source_name(names[symbol]), place.file)
            places.append(replace(place, function=name, body=tuple(sorted(set(own)))))
        yield Loop(
            source_name(names[function.symbol.name]),
            spent[function, loop].total() * scale,
            loop.vector_bits,
            loop.element_bits,
            loop.walks_memory,
            tuple(places),
            next((flags[place.file] for place in reversed(chain) if place.file in flags), ()),
        )


def _without_underscore(name: str, file: str) -> str:
    """Fortran compilers add one to a procedure outside a module."""
    return name.removesuffix("_") if re.search(r"\.[fF](or|\d\d)?$", file) and "::" not in name else name


def _merged(loops: Iterable[Loop]) -> Iterable[Loop]:
    """A compiler makes a vector loop and its remainder of one loop. The longest stands for all."""
    merged: dict[object, Loop] = {}
    for number, loop in enumerate(loops):
        key = tuple((place.file, place.line, place.function) for place in loop.places) or number
        first = merged.get(key)
        merged[key] = replace(first, seconds=first.seconds + loop.seconds) if first else loop
    return merged.values()
