"""From judged results to HTML, Markdown, JUnit and CSV.

This module is quick to import. pandas and seaborn come in only when there is something new to write.
"""

import fcntl
import json

from perfstudy.report.fingerprint import fingerprint
from perfstudy.results.outcomes import Results

_MEMO = ".report.json"


def write(results: Results) -> list[str]:
    """Bring the files in the study's folder up to date. Returns the findings, the most important first."""
    results.folder.mkdir(parents=True, exist_ok=True)
    current = fingerprint(results)
    with (results.folder / _MEMO).open("a+", encoding="utf-8", errors="replace") as memo:
        fcntl.flock(memo, fcntl.LOCK_EX)  # else two writers could leave a mix of their files
        memo.seek(0)
        try:
            last = json.load(memo)
            if last["fingerprint"] == current and all((results.folder / f).exists() for f in last["files"]):
                return list(last["findings"])
        except (ValueError, KeyError, TypeError):
            pass  # there is no report yet, or its writer was stopped
        memo.truncate(0)

        from perfstudy.report.outputs import write_all

        findings, files = write_all(results)
        json.dump({"fingerprint": current, "files": files, "findings": findings}, memo)
    return findings
