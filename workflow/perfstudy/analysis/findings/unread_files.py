"""The files of `logs` and `profiles` that cannot be read. A failure's own finding names only one."""

from collections.abc import Iterator

from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.findings.finding import Finding, Topic


def find(analysis: Analysis) -> Iterator[Finding]:
    runs = [run for run in analysis.results.runs if run.adopted and run.status == "unreadable"]
    if len(runs := [run for run in runs if not run.expected]) > 1:
        cases = dict.fromkeys(analysis.by_key[run.key.plain] for run in runs)
        yield Finding(Topic.UNREAD_FILES, [*cases], {"files": [run.adopted for run in runs]})
