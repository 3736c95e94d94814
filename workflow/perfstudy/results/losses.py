"""Finds a finished run that has lost a file which its judging needs."""

import os
from collections.abc import Iterator

from perfstudy.spec.judging import Rules
from perfstudy.spec.selector import selects
from perfstudy.spec.shell import expanded
from perfstudy.store import contents
from perfstudy.store.layout import Attempt


def passes(attempt: Attempt) -> list[str]:
    """Return the suffix of each pass's log and working folder."""
    return [f".{number}" * (number > 1) for number in range(1, len(attempt.record.wall_times) + 1)]


def lost_files(attempt: Attempt, rules: Rules, attributes: dict[str, str]) -> Iterator[str]:
    metrics = (
        metric for metric in rules.metrics.values() if metric.file and selects(metric.when, attributes)
    )
    names = [expanded(metric.file or "", attributes) for metric in metrics]
    for suffix in passes(attempt):
        if not contents.size_of(attempt.folder / f"log{suffix}"):  # a step ends its log with a newline
            yield f"log{suffix}"
        for path in (os.path.normpath(f"work{suffix}/{name}") for name in names):
            for found in contents.lost(attempt, path):
                # Without the list, a file that holds anything is taken to be whole.
                if found != contents.LIST or not contents.size_of(attempt.folder / path):
                    yield path
