"""The end of a campaign: the report, a few lines for the terminal, and the exit code."""

import shutil
import sys
import textwrap
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import get_args

from perfstudy import report
from perfstudy.analysis.references import reference_checks
from perfstudy.campaign import exits
from perfstudy.campaign.machine_plan import MachinePlan
from perfstudy.results.collect import collect
from perfstudy.results.outcomes import Results, RunResult
from perfstudy.spec.errors import shown
from perfstudy.spec.judging import Status
from perfstudy.spec.selector import described, selects
from perfstudy.store import manifest
from perfstudy.store.manifest import Manifest

_REASONS_SHOWN = 5


def conclude(parts: Sequence[MachinePlan], other_machines: Sequence[Manifest], quiet: bool) -> int:
    request, results, study = parts[0].request, parts[0].results, parts[0].plan.study.name
    own = [manifest.read(manifest.path_of(results, study, part.name)) for part in parts]
    manifests = sorted([*own, *other_machines], key=lambda found: found.machine)
    everything = collect(results / study, manifests, idle={part.name for part in parts})
    only = {part.name: part.only for part in parts}
    runs = [
        run
        for run in everything.runs
        if run.manifest.machine in only
        and (not request.only or selects(only[run.manifest.machine], run.attributes))
    ]
    if request.builds_only:
        runs = [run for run in runs if run.status == "blocked"]
    publish(everything, runs, request.study, quiet)
    if request.builds_only:
        return exits.PASSED if all(run.acceptable for run in runs) else exits.NOT_PASSED
    if not runs:
        print(f"Nothing could run: {'; '.join(map(_why_nothing, parts))}.")
    return exit_code(runs)


def publish(results: Results, runs: Sequence[RunResult], study: str, quiet: bool = False) -> None:
    """Write the report of `results`, and say how `runs` stand."""
    findings = report.write(results)
    if findings and not quiet:
        print("", *map(_bullet, findings), sep="\n")
    if runs:
        print(f"\n{tally(runs)}")
    troubled = [run for run in runs if run.status != "passed" and not run.expected]
    if troubled and not quiet:
        reasons = Counter((run.status, run.outcome.reason) for run in troubled)
        for (status, reason), count in reasons.most_common(_REASONS_SHOWN):
            print(f"  {count} {status}: {reason}")
        if not all(run.acceptable for run in troubled):
            print(f"Each one's log and folder: perfstudy status {study}")
    print(f"Report: {shown(results.folder / 'report.html')}")


def tally(runs: Iterable[RunResult]) -> str:
    counts = Counter((run.status, run.expected) for run in runs)
    order = sorted(counts, key=lambda key: (get_args(Status).index(key[0]), key[1]))
    parts = [f"{counts[status, expected]} {status}{' as expected' * expected}" for status, expected in order]
    return f"{counts.total()} run{'s' * (counts.total() != 1)}: {', '.join(parts)}."


def exit_code(runs: Sequence[RunResult]) -> int:
    something_ran = any(run.status != "skipped" for run in runs)
    passed = all(run.acceptable for run in runs) and all(found.met for found in reference_checks(runs))
    return exits.PASSED if something_ran and passed else exits.NOT_PASSED


def exit_code_so_far(runs: Sequence[RunResult]) -> int:
    """A run that is still to come has not failed."""
    over = [run for run in runs if run.status not in ("pending", "skipped")]
    return exit_code(over) if over else exits.PASSED


def _bullet(text: str) -> str:
    """Wrapped on a terminal, and one line for grep elsewhere."""
    if not sys.stdout.isatty():
        return f"- {text}"
    width = shutil.get_terminal_size().columns
    return textwrap.fill(text, width, initial_indent="- ", subsequent_indent="  ", break_on_hyphens=False)


def _why_nothing(part: MachinePlan) -> str:
    if part.plan.repeats:
        return f"--only {described(part.only)} matches no case on {part.name}"
    if part.plan.excluded:
        return f"every case on {part.name} is excluded by `exclude`"
    return f"the study has no toolchain on {part.name}, or neither repeats nor a tool that applies"
