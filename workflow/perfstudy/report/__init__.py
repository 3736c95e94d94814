"""From judged results to HTML, Markdown, JUnit and CSV.

This module is quick to import. pandas and seaborn come in only when there is something new to write.
"""

import fcntl
import json
from contextlib import suppress

from perfstudy.formatting import key_of, with_key
from perfstudy.report.fingerprint import fingerprint
from perfstudy.report.options import USUAL, Options
from perfstudy.results.outcomes import Results
from perfstudy.store.ownership import OutputFolder

_MEMO = ".report.json"


def write(results: Results, options: Options = USUAL) -> list[str]:
    """Bring the files in the study's folder up to date, and return the findings."""
    if not (results.folder / _MEMO).exists():
        OutputFolder(results.folder).claim()
    for run in results.runs:
        run.save_profile()
    current = fingerprint(results, options)
    with (results.folder / _MEMO).open("a", encoding="utf-8") as memo:
        with suppress(OSError):  # some file systems have no flock
            fcntl.flock(memo, fcntl.LOCK_EX)  # or two writers could leave a mix of their files
        if (findings := _last_findings(results, current)) is None:
            memo.truncate(0)

            from perfstudy.report.outputs import write_all

            findings, files = write_all(results, options)
            lines = [[text, key_of(text)] for text in findings]
            json.dump({"fingerprint": current, "files": files, "findings": lines}, memo)
    return findings


def is_current(results: Results) -> bool:
    return _last_findings(results, fingerprint(results, USUAL)) is not None


def _last_findings(results: Results, current: str) -> list[str] | None:
    with suppress(OSError, ValueError, KeyError, TypeError):  # there is no report, or its writer was stopped
        last = json.loads((results.folder / _MEMO).read_bytes())
        if last["fingerprint"] == current and all((results.folder / f).stat().st_size for f in last["files"]):
            return [with_key(text, key) for text, key in last["findings"]]
    return None
