"""The status of every case under every tool, and the details of each failure."""

import glob
import json
import os
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.case_results import CaseResult, RunGroup
from perfstudy.formatting import digits_for
from perfstudy.grouping import grouped
from perfstudy.results.outcomes import WORST_FIRST, Results, RunResult, severity
from perfstudy.spec import lookup
from perfstudy.spec.errors import shown
from perfstudy.spec.names import PLAIN
from perfstudy.spec.rules import MetricNotes

_MOST_CELLS = 10_000
_MOST_FIGURES = 12_000


class Failure(NamedTuple):
    """The runs of a case that did not pass for one reason."""

    runs: list[RunResult]
    tools: list[str]  # under which they ran


def tables_of(analysis: Analysis) -> Iterator[dict[str, object]]:
    """Make a table for each application. Failures come first in a long one."""
    applications = grouped(analysis.cases, lambda case: case.application)
    for application, cases in applications.items():
        tools = _plain_first(dict.fromkeys(tool for case in cases for tool in case.groups))
        rows = [(case, _failures(case)) for case in cases]
        if len(rows) > 40:
            rows.sort(key=lambda row: (all(run.acceptable for run in row[0].runs), not row[1]))
        most = max(1, _MOST_CELLS // len(applications) // len(tools))
        medians = _medians(cases)
        shown = list(medians)[: max(1, _MOST_FIGURES // len(analysis.cases))]
        yield {
            "application": application,
            "names": dict.fromkeys(n for case in cases for n in case.label_values if n != "application"),
            "tools": tools,
            "metrics": {metric: medians[metric] for metric in shown},
            "digits": {metric: digits_for(list(medians[metric].values())) for metric in shown},
            "metrics_left_out": [metric.name for metric in medians if metric not in shown],
            "rows": rows[:most],
            "left_out": Counter(case.status for case, _ in rows[most:]),
        }


def counts_of(results: Results) -> list[tuple[str, int, int]]:
    """Return each status that occurs, with its number of runs and how many of those were expected."""
    runs = Counter(run.status for run in results.runs)
    expected = Counter(run.status for run in results.runs if run.expected)
    return [(name, runs[name], expected[name]) for name in ("passed", *WORST_FIRST[:-1]) if runs[name]]


def statuses_of(group: RunGroup) -> Counter[str]:
    """Count its runs by status, the worst first. Passed ones are counted only if all passed."""
    unpassed = sorted((run for run in group.runs if run.status != "passed"), key=severity)
    return Counter(run.status for run in unpassed or group.runs)


def folder_of(run: RunResult) -> str:
    attempt = run.outcome.cause or run.outcome.attempt
    return shown(attempt.folder) if attempt else ""


def log_link(run: RunResult, results: Results) -> str:
    """Return the path of the whole log, relative to the report."""
    log = run.outcome.cause.log if run.outcome.cause else None
    return os.path.relpath(log, results.folder) if log and log.is_file() else ""


def rerun_command(case: CaseResult, results: Results) -> str:
    """Return the command that redoes all of its runs that did not pass, or "" for those from elsewhere."""
    failing = [group for group in case.groups.values() if group.failed_runs]
    run = failing[0].worst
    if not run.manifest.is_ours or run.adopted:
        return ""
    file = Path(run.manifest.study_file)
    machine = shown(Path(run.manifest.machine_file)) if run.manifest.machine_file else case.machine
    study = file.stem if lookup.available("study").get(file.stem) == file else shown(file)
    words = ["perfstudy", "run", study, "--machine", machine]
    if (folder := shown(results.folder.parent)) != "results":
        words += ["--results", folder]
    for setting in run.manifest.settings:
        words += ["--set", setting]
    only = {name: case.values[name] for name in case.label_values if name != "machine"}
    if run.manifest.tools and len(failing) == 1:
        only |= {"tool": run.key.tool, **run.key.tool_variables}
    for name, value in only.items():
        text = glob.escape(value)
        is_yaml = text in ("", "null") or text.lstrip().startswith(("[", "{", "'", '"'))
        words += ["--only", f"{name}={json.dumps(text, ensure_ascii=False) if is_yaml else text}"]
    if kept := [each.status for group in failing for each in group.failed_runs if _is_kept(each)]:
        words += ["--rerun", ",".join(dict.fromkeys(kept))]
    return shlex.join(words)


def _is_kept(run: RunResult) -> bool:
    """Whether `run` leaves it alone, unless --rerun names its status."""
    if run.status in ("failed", "timeout") and run.rules.search:
        return True
    return run.expected or run.status in ("wrong", "unreadable")


def _medians(cases: list[CaseResult]) -> dict[MetricNotes, dict[CaseResult, float]]:
    """Return each correct case's figure of merit, and then its other single numbers but `wall_time`."""
    medians: dict[MetricNotes, dict[CaseResult, float]] = {}
    for case in cases:
        for estimate in (case.merit, *(case.estimate(each) for each in case.metrics[:-1] if each.is_single)):
            if estimate.correct:
                medians.setdefault(estimate.metric, {})[case] = estimate.result.median
    return medians


def _plain_first(tools: Iterable[str]) -> list[str]:
    return sorted(tools, key=lambda tool: tool != PLAIN)


def _failures(case: CaseResult) -> list[Failure]:
    failed = ((run, tool) for tool in _plain_first(case.groups) for run in case.groups[tool].failed_runs)
    alike = grouped(failed, lambda pair: (pair[0].status, pair[0].outcome.fault or pair[0].outcome.reason))
    return [
        Failure([run for run, _ in pairs], [*dict.fromkeys(tool for _, tool in pairs)])
        for pairs in alike.values()
    ]
