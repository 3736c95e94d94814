"""The files of `logs` and `profiles` that cannot be read, or that are unlike their cases."""

from collections.abc import Iterator

from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.findings.finding import Finding, Topic


def find(analysis: Analysis) -> Iterator[Finding]:
    # A failure's own finding names only one file.
    unreadable = (run for run in analysis.results.runs if run.status == "unreadable")
    if len(runs := [run for run in unreadable if run.adopted and not run.expected]) > 1:
        cases = dict.fromkeys(analysis.by_key[run.key.plain] for run in runs)
        yield Finding(Topic.UNREAD_FILES, [*cases], {"files": [run.adopted for run in runs]})
    if unlike := [each for each in analysis.profiles if each.run.adopted and each.is_unlike_its_case]:
        first, cases = unlike[0], dict.fromkeys(each.case for each in unlike)
        facts = {"file": first.run.adopted, "ranks": len(first.rank_times), "threads": first.seen_threads}
        yield Finding(Topic.LEFT_OUT, [*cases], facts, kind="unlike-its-case")
