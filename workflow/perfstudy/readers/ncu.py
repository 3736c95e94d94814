"""What `ncu --csv` prints: a row for each metric (the details page) or for each launch (the raw page)."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from pathlib import Path

from perfstudy.csv_rows import is_number, rows
from perfstudy.readers._files import find, reading, refuse_raw
from perfstudy.readers._tally import RooflineSums, Tally
from perfstudy.readers.profile import Profile
from perfstudy.spec.units import PREFIXES

VERSION = 2

Metrics = dict[tuple[str, str], float]  # of one launch, by name and base unit

_UNIT = re.compile(r"([numKMGT]?)(second|s|byte|hz|Hz)")
_BASE = {"second": "s", "s": "s", "byte": "B", "hz": "Hz", "Hz": "Hz"}
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
_OPERATION = re.compile(r"sm(?:sp)?__sass_thread_inst_executed_op_([dfh](?:add|mul|fma))_pred_on\.sum(.*)")
_PER_UNIT = re.compile(r"\.(avg(?!\.pct)|min|max)\b")  # of little use beside the sum
_NOT_ABOUT_THE_KERNEL = ("device__", "numa__", "nvlink__", "c2clink__", "profiler__")
# The roofs of ncu's own chart: the metric, its clock, bytes or FLOP per count, and our counter and unit.
_ROOFS = {
    "DRAM": ("dram__bytes", "dram", 1, "roof_gbytes_per_s", "GB/s"),
    "FP64": ("sm__sass_thread_inst_executed_op_dfma_pred_on", "sm", 2, "roof_gflops_per_s", "GFLOP/s"),
    "FP32": ("sm__sass_thread_inst_executed_op_ffma_pred_on", "sm", 2, "roof_gflops_per_s", "GFLOP/s"),
}


def read(path: Path) -> Profile:
    tally, kernels = Tally(), defaultdict[str, RooflineSums](RooflineSums)
    with_flops = set()  # the kernels whose operations were counted, even if there were none
    for file in find(path, "*.csv"):
        with reading(file, "the output of `ncu --csv`"):
            refuse_raw(file, b"NVR", "ncu --csv --page raw -i FILE")
            for kernel, metrics in _launches(file):
                if _add_launch(tally, kernel, metrics, kernels[kernel], file):
                    with_flops.add(kernel)
    for kernel, work in kernels.items():
        if kernel in with_flops:
            tally.roofline_point(kernel, work)
        elif work.moved:
            tally.count(kernel, "bytes", work.moved, "B")
    return tally.profile()


def _launches(file: Path) -> Iterator[tuple[str, Metrics]]:
    table = (row for row in rows(file, "Kernel Name", ragged=True) if not row.cells[0].startswith("=="))
    if (first := next(table, None)) is None:
        return
    if "Metric Name" in first:
        for _, group in groupby(chain([first], table), lambda row: row.text("ID")):
            launch = list(group)
            cells = (map(row.get, ("Metric Name", "Metric Unit", "Metric Value")) for row in launch)
            yield launch[0].text("Kernel Name"), _metrics(cells)
    elif first.get("ID"):
        raise ValueError("the row of units under the header is missing")
    else:
        names = [name.lower() if name.isupper() else name for name in first.header if "__" in name]
        if not names:
            raise ValueError("no column is named like a metric, such as gpu__time_duration.sum")
        for row in table:
            yield row.text("Kernel Name"), _metrics((name, first.get(name), row.get(name)) for name in names)


def _metrics(cells: Iterable[Iterable[str]]) -> Metrics:
    metrics = {}
    for name, unit, cell in cells:
        if "," in cell and not cell.strip("0123456789.,") and not _THOUSANDS.fullmatch(cell):
            raise ValueError(f'{name} is "{cell}", with a decimal comma; run ncu with LC_ALL=C')
        if is_number(number := cell.replace(",", "")) and not name.startswith(_NOT_ABOUT_THE_KERNEL):
            base, scale = _base_unit(unit)
            metrics[name, base] = float(number) * scale
    return metrics


def _base_unit(unit: str) -> tuple[str, float]:
    """Split a unit such as `Gbyte/second` into `B/s` and 1e9."""
    parts, scale = unit.split("/"), 1.0
    for index, part in enumerate(parts):
        if scaled := _UNIT.fullmatch(part):
            scale *= PREFIXES[scaled[1]] ** (-1 if index else 1)
            parts[index] = _BASE[scaled[2]]
    return "/".join(parts), scale


def _add_launch(tally: Tally, kernel: str, metrics: Metrics, work: RooflineSums, rank: Path) -> bool:
    """Add one launch, and return whether its operations were counted."""
    values = {name: value for (name, _), value in metrics.items()}
    seconds = values.get("gpu__time_duration.sum", values.get("Duration", 0.0))
    if seconds:
        tally.add("gpu", kernel, seconds, 1, rank=rank)
    tally.count(kernel, "launches", 1)
    for (name, unit), value in metrics.items():
        if name.endswith(".sum"):
            tally.count(kernel, name, value, unit)
        elif not _PER_UNIT.search(name) or _PER_UNIT.sub(".sum", name) not in values:
            tally.average(kernel, name, value, unit, weight=seconds or 1.0)

    for roof, (metric, clock, worth, name, unit) in _ROOFS.items():
        peak = values.get(f"{metric}.sum.peak_sustained", 0)
        if rate := peak * worth * values.get(f"{clock}__cycles_elapsed.avg.per_second", 0):
            tally.average(roof, name, rate / 1e9, unit, weight=seconds or 1.0)

    work.seconds += seconds
    work.moved += (
        values.get("dram__bytes.sum")
        or values.get("dram__bytes_read.sum", 0) + values.get("dram__bytes_write.sum", 0)
        or values.get("dram__bytes.sum.per_second", metrics.get(("Memory Throughput", "B/s"), 0)) * seconds
    )
    operations = _operations(values, seconds)
    work.flops += sum(count * (2 if "fma" in op else 1) for op, count in operations.items())
    return bool(operations)


def _operations(values: dict[str, float], seconds: float) -> dict[str, float]:
    """Count instructions by type. The roofline sections of `--set full` give only rates per cycle."""
    cycles = values.get("smsp__cycles_elapsed.avg.per_second", 0) * seconds
    found = [(match, value) for name, value in values.items() if (match := _OPERATION.fullmatch(name))]
    rates = {op[1]: value * cycles for op, value in found if cycles and op[2] == ".per_cycle_elapsed"}
    return rates | {op[1]: value for op, value in found if not op[2]}
