"""The JSON of benchmark libraries, as one time for each benchmark."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from statistics import median
from typing import Any, NamedTuple

from perfstudy.grouping import grouped
from perfstudy.results.documents import json_in
from perfstudy.results.logs import Log

_Row = Mapping[str, Any]


class Benchmark(NamedTuple):
    name: str
    time: float = 0
    unit: str = ""
    error: str = ""  # if it failed, and so has no time


def benchmarks_in(source: Log, library: str) -> list[Benchmark]:
    """Leave out those that were skipped. Raise ValueError with the cause if it is not the library's JSON."""
    read, fix = _LIBRARIES[library]
    documents = json_in(source.text(), source.path.name)
    suites = [each["benchmarks"] for each in documents if isinstance(each, dict) and "benchmarks" in each]
    problem = ValueError(f"{source.path.name} holds no JSON of {library}; {fix}")
    if not suites:
        raise problem
    try:
        return [benchmark for rows in suites for benchmark in read(rows)]
    except (KeyError, TypeError, AttributeError):
        raise problem from None


def _google(rows: Sequence[_Row]) -> Iterator[Benchmark]:
    """Take the median of a benchmark's repetitions, or the one that it reports in their place."""

    def instance(row: _Row) -> tuple[str, object, object]:
        return row.get("run_name", row["name"]), row.get("family_index"), row.get("per_family_instance_index")

    # The fit of a family's complexity has rows too.
    timed = (row for row in rows if "big_o" not in row and "rms" not in row and not row.get("skipped"))
    for (name, *_), own in grouped(timed, instance).items():
        if failed := [row for row in own if row.get("error_occurred")]:
            yield Benchmark(name, error=failed[0].get("error_message") or "an error occurred")
            continue
        by_aggregate = grouped(own, lambda row: row.get("aggregate_name"))
        counted = by_aggregate.get(None) or by_aggregate["median"]
        yield Benchmark(name, median(float(row["real_time"]) for row in counted), counted[0]["time_unit"])


def _pytest(rows: Sequence[_Row]) -> Iterator[Benchmark]:
    """Tests of one name in several files or classes go by their full names."""
    names = Counter(row["name"] for row in rows)
    for row in rows:
        name = row["name"] if names[row["name"]] == 1 else row["fullname"]
        yield Benchmark(name, float(row["stats"]["median"]), "s")


_LIBRARIES: Mapping[str, tuple[Callable[[Sequence[_Row]], Iterator[Benchmark]], str]] = {
    "google-benchmark": (_google, "add --benchmark_format=json to `run`"),
    "pytest-benchmark": (
        _pytest,
        "add --benchmark-json=out.json to `run`, and `file: out.json` to the metric",
    ),
}
