"""The lines that tell a terminal how a study stands."""

import shutil
import sys
import textwrap
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import get_args

from perfstudy import report
from perfstudy.formatting import counted, key_lines
from perfstudy.report.options import USUAL, Options
from perfstudy.results.outcomes import Results, RunResult
from perfstudy.spec.errors import shown
from perfstudy.spec.judging import Status

_REASONS_SHOWN = 5


def publish(
    results: Results, runs: Sequence[RunResult], study: str, quiet: bool = False, options: Options = USUAL
) -> None:
    """Write the report of `results`, and say how `runs` stand."""
    findings = report.write(results, options)
    if findings and not quiet:
        print("", *map(_bullet, findings), sep="\n")
        if key := key_lines(*findings):
            print("", *key, sep="\n")
    if runs:
        print(f"\n{tally(runs)}")
    troubled = [run for run in runs if run.status != "passed" and not run.expected]
    if troubled and not quiet:
        reasons = Counter((run.status, run.outcome.reason) for run in troubled)
        for (status, reason), count in reasons.most_common(_REASONS_SHOWN):
            print(f"  {count} {status}: {reason}")
        if rest := [count for _, count in reasons.most_common()[_REASONS_SHOWN:]]:
            print(f"  and {counted(sum(rest), 'more run')}, for {counted(len(rest), 'other reason')}")
        if not all(run.acceptable for run in troubled):
            print(f"Each one's log and folder: perfstudy status {study}")
    for folder, asked in (("figures", options.figures), ("tables", options.latex)):
        if asked:
            count = sum(file.suffix != ".csv" for file in (results.folder / folder).glob("*"))
            print(f"{counted(count, 'file')} in {shown(results.folder / folder)}/")
    print(f"Report: {shown(results.folder / 'report.html')}")


def tally(runs: Iterable[RunResult]) -> str:
    counts = Counter((run.status, run.expected) for run in runs)
    order = sorted(counts, key=lambda key: (get_args(Status).index(key[0]), key[1]))
    parts = (f"{counts[key]} {key[0]}{' as expected' if key[1] else ''}" for key in order)
    noun = "run" if counts.total() == 1 else "runs"
    return f"{counts.total()} {noun}: {', '.join(parts) or 'none so far'}."


def _bullet(text: str) -> str:
    """Wrap a finding on a terminal. Elsewhere keep it on one line, for grep."""
    if not sys.stdout.isatty():
        return f"- {text}"
    width = shutil.get_terminal_size().columns
    return textwrap.fill(text, width, initial_indent="- ", subsequent_indent="  ", break_on_hyphens=False)
