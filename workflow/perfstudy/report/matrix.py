"""The status of every case under every tool, and the details of each failure."""

import glob
import json
import os
import shlex
from collections import Counter
from pathlib import Path

from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.case_results import CaseResult, RunGroup
from perfstudy.formatting import digits_for
from perfstudy.results.grouping import grouped
from perfstudy.results.outcomes import WORST_FIRST, Results, RunResult
from perfstudy.spec import lookup
from perfstudy.spec.errors import shown
from perfstudy.spec.judging import MetricNotes
from perfstudy.spec.names import PLAIN

_MOST_CELLS = 10_000
_MOST_FIGURES = 12_000


def tables_of(analysis: Analysis) -> list[dict[str, object]]:
    """Make a table for each application. Failures come first in a long one."""
    applications = grouped(analysis.cases, lambda case: case.application)
    tables: list[dict[str, object]] = []
    for application, cases in applications.items():
        tools = sorted(dict.fromkeys(tool for case in cases for tool in case.groups), key=PLAIN.__ne__)
        rows = [(case, _failures(case, tools)) for case in cases]
        if len(rows) > 40:
            rows.sort(key=lambda row: (all(run.acceptable for run in row[0].runs), not row[1]))
        most = max(1, _MOST_CELLS // len(applications) // len(tools))
        medians = _medians(cases)
        shown = list(medians)[: max(1, _MOST_FIGURES // len(analysis.cases))]
        tables.append(
            {
                "application": application,
                "names": dict.fromkeys(n for case in cases for n in case.label_values if n != "application"),
                "tools": tools,
                "metrics": {metric: medians[metric] for metric in shown},
                "digits": {metric: digits_for(list(medians[metric].values())) for metric in shown},
                "metrics_left_out": [metric.name for metric in medians if metric not in shown],
                "rows": rows[:most],
                "left_out": len(rows[most:]),
            }
        )
    return tables


def counts_of(results: Results) -> list[tuple[str, int, int]]:
    """Return each status that occurs, with its number of runs and how many of those were expected."""
    runs = Counter(run.status for run in results.runs)
    expected = Counter(run.status for run in results.runs if run.expected)
    return [(name, runs[name], expected[name]) for name in ("passed", *WORST_FIRST[:-1]) if runs[name]]


def folder_of(run: RunResult) -> str:
    attempt = run.outcome.cause or run.outcome.attempt
    return shown(attempt.folder) if attempt else ""


def log_link(run: RunResult, results: Results) -> str:
    """Return the path of the whole log, relative to the report."""
    log = run.outcome.cause and run.outcome.cause.log
    return os.path.relpath(log, results.folder) if log and log.is_file() else ""


def rerun_command(group: RunGroup, results: Results) -> str:
    """Return "" for an imported run, whose study and machine are elsewhere."""
    if not group.worst.manifest.is_ours:
        return ""
    run, file = group.worst, Path(group.worst.manifest.study_file)
    machine = shown(Path(run.manifest.machine_file)) if run.manifest.machine_file else group.case.machine
    study = file.stem if lookup.available("study").get(file.stem) == file else shown(file)
    words = ["perfstudy", "run", study, "--machine", machine]
    if (folder := shown(results.folder.parent)) != "results":
        words += ["--results", folder]
    for setting in run.manifest.settings:
        words += ["--set", setting]
    only = {name: group.case.values[name] for name in group.case.label_values if name != "machine"}
    if run.manifest.tools:
        only |= {"tool": run.key.tool, **run.key.tool_variables}
    for name, value in only.items():
        text = glob.escape(value)
        is_yaml = text in ("", "null") or text.lstrip().startswith(("[", "{", "'", '"'))
        words += ["--only", f"{name}={json.dumps(text, ensure_ascii=False) if is_yaml else text}"]
    is_kept = run.expected or run.status in ("wrong", "unreadable") or run.rules.search
    if is_kept:
        words += ["--rerun", run.status]
    return shlex.join(words)


def _medians(cases: list[CaseResult]) -> dict[MetricNotes, dict[CaseResult, float]]:
    """Return each correct case's figure of merit, and then its other single numbers but `wall_time`."""
    medians: dict[MetricNotes, dict[CaseResult, float]] = {}
    for case in cases:
        for estimate in (case.merit, *(case.estimate(each) for each in case.metrics[:-1] if each.is_single)):
            if estimate.correct:
                medians.setdefault(estimate.metric, {})[case] = estimate.result.median
    return medians


def _failures(case: CaseResult, tools: list[str]) -> list[RunGroup]:
    """Return one group of the case's runs for each cause of failure."""
    failed = (g for g in map(case.groups.get, tools) if g and g.status not in ("passed", "pending"))
    return [alike[0] for alike in grouped(failed, lambda g: (g.status, g.worst.outcome.reason)).values()]
