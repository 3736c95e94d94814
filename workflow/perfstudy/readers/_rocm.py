"""What the two ROCm profilers share: the statistics table and the hardware counters."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from perfstudy.csv_rows import rows
from perfstudy.readers._files import reading, require_whole
from perfstudy.readers._tally import RooflineSums, Tally
from perfstudy.readers.profile import RegionKind

# Raw counts add up over dispatches. The other names are derived ratios, such as VALUBusy.
_COUNT = re.compile(r"[A-Z0-9]+_|(FetchSize|WriteSize|Wavefronts)$")
_INSTRUCTION = re.compile(r"SQ_INSTS_VALU_(ADD|MUL|TRANS|FMA|MFMA_MOPS)_B?F\d+")
_FLOPS = {"ADD": 64, "MUL": 64, "TRANS": 64, "FMA": 128, "MFMA_MOPS": 512}  # a wavefront has 64 lanes

CounterValues = Iterator[tuple[str, str, float]]  # kernel, counter, value


def statistics(file: Path) -> Iterator[tuple[str, float, int]]:
    """Yield each row's name, seconds and calls."""
    percentages = []
    for row in rows(file, "TotalDurationNs"):
        percentages.append(row.number("Percentage"))
        yield row.text("Name"), row.number("TotalDurationNs") / 1e9, row.integer("Calls")
    require_whole(percentages, rounding=0.005)


def kind_by_name(name: str) -> RegionKind:
    """Guess a region's kind, for a file whose own name does not say what it lists."""
    if re.match(r"Copy[A-Z]|MEMORY_COPY", name):
        return "copy"
    return "api" if re.fullmatch(r"(__)?hip[A-Z]\w+|hsa_\w+|\w+_API|(SCRATCH_)?MEMORY_\w+", name) else "gpu"


def add_counters(
    tally: Tally, files: list[Path], what: str, readings: Callable[[Path], CounterValues]
) -> None:
    """Add the hardware counters. The kernels' times must already be in the tally."""
    totals: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for file in files:
        with reading(file, what):
            for kernel, counter, value in readings(file):
                (tally.count if _COUNT.match(counter) else tally.average)(kernel, counter, value)
                totals[kernel][counter] += value
    seconds = {region.name: region.seconds for region in tally.profile().regions}
    for kernel, counts in totals.items():
        if flops := [_FLOPS[op[1]] * n for name, n in counts.items() if (op := _INSTRUCTION.fullmatch(name))]:
            sums = RooflineSums(sum(flops), _bytes_moved(counts), seconds.get(kernel, 0.0))
            tally.roofline_point(kernel, sums)


def _bytes_moved(counts: dict[str, float]) -> float:
    """Count the bytes between the L2 cache and memory. A request has 32 or 64, and a "bubble" 128."""
    if kilobytes := sum(counts[name] for name in ("FETCH_SIZE", "WRITE_SIZE", "FetchSize", "WriteSize")):
        return kilobytes * 1024

    def requests(kind: str) -> float:
        return counts[f"TCC_EA_{kind}_sum"] + counts[f"TCC_EA0_{kind}_sum"]  # the second is MI300's name

    read = 64 * requests("RDREQ") - 32 * requests("RDREQ_32B") + 64 * counts["TCC_BUBBLE_sum"]
    return read + 32 * requests("WRREQ") + 32 * requests("WRREQ_64B")
