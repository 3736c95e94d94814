"""The text of two Kokkos Tools: the kernel timer (as `kp_reader` prints it) and the space-time stack."""

import re
from pathlib import Path

from perfstudy.readers._files import find, quoted, reading, text
from perfstudy.readers._tally import CallPath, Tally
from perfstudy.readers.profile import Profile

VERSION = 2

_ENTRY = re.compile(r"^- (.*)\n *+\((\w+)\) ++([\d.]++) ++(\d++) ", re.MULTILINE)
_TOTAL = re.compile(r"^Total Execution Time \(incl.*: ++([\d.]++) seconds", re.MULTILINE)
# Seconds; three percentages; for a region one more and a rate, else dashes; calls; name; type.
_NODE = re.compile(r"([| ]*)\|-> (\S++) sec (?:\S+% )++(?:-++ |\S+e[-+]\d++ )?(\d++) (.*) \[(\w+)\] *")


def read(path: Path) -> Profile:
    tally, total, ranks = Tally(), 0.0, None
    for file in find(path, "*.txt", "*.log", "*.out"):
        with reading(file, "the output of a Kokkos tool"):
            output = text(file)
            if reports := output.split("BEGIN KOKKOS PROFILING REPORT")[1:]:
                total += sum(_read_stack(report, tally) for report in reports)
            else:
                total += _read_timer(output, tally)
                ranks = len([*file.parent.glob("*.dat")]) or None  # kp_reader adds up one file from each
    if not tally.seconds("cpu"):
        raise ValueError("it lists no kernel")
    tally.count("", "total_seconds", total, "s")
    return tally.profile(total, ranks)


def _read_timer(output: str, tally: Tally) -> float:
    entries, totals = _ENTRY.findall(output), _TOTAL.findall(output)
    if not totals:
        missing = "it has no kernel timer or space-time stack report"
        raise ValueError("it is cut short" if entries else missing)
    for name, kind, seconds, calls in entries:
        if kind.lower() == "region":  # it encloses kernels, without saying which
            tally.count(name.strip(), "inclusive_seconds", float(seconds), "s")
        else:
            tally.add("cpu", name.strip(), float(seconds), int(calls))
    return sum(map(float, totals))


def _read_stack(report: str, tally: Tally) -> float:
    top_down, complete, _ = report.partition("BOTTOM-UP TIME TREE")
    total = re.search(r"TOTAL TIME: (\S+) seconds", top_down)
    if not complete or not total:
        raise ValueError("the report is cut short")
    records = []
    path: CallPath = ()
    for line in top_down.splitlines():
        if "|->" not in line:
            continue
        if not (node := _NODE.fullmatch(line)):
            raise ValueError(f"this row has no time in seconds: {quoted(line)}")
        path = (*path[: len(node[1]) // 4], node[4])
        records.append((path, float(node[2]), int(node[3])))
    tally.add_tree(records)
    return float(total[1])
