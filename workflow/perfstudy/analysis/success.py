"""Whether a study has passed, which decides a command's exit code."""

from collections.abc import Sequence

from perfstudy.analysis.references import reference_checks
from perfstudy.results.outcomes import RunResult


def passed(runs: Sequence[RunResult]) -> bool:
    if all(run.status == "skipped" for run in runs):
        return False
    return all(run.acceptable for run in runs) and all(check.met for check in reference_checks(runs))


def passed_so_far(runs: Sequence[RunResult]) -> bool:
    """Like `passed`, but without the runs that are still to come."""
    ended = [run for run in runs if run.status not in ("pending", "skipped")]
    return not ended or passed(ended)
