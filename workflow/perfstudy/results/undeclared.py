"""Advice for a run that failed because it needs a file that lies beside the study."""

import os
import re
from dataclasses import replace
from pathlib import Path

from perfstudy.results.outcomes import Outcome
from perfstudy.store.endings import error_line

_PATH = re.compile(r"[\w.+@~/-]*\w")


def with_advice(outcome: Outcome, study_folder: Path) -> Outcome:
    """Say how to declare a file that a failed run's last words name, if it lies only beside the study."""
    if not (attempt := outcome.attempt):
        return outcome
    lines = outcome.log_tail(5)
    in_work = re.compile(rf"[^\s'\"]*/{re.escape(attempt.folder.name)}/work/")
    for word in _PATH.findall(in_work.sub("", "\n".join([error_line(lines), *lines[-1:]]))):
        name = os.path.normpath(word)
        # os.path answers for a name of any length.
        if os.path.isfile(study_folder / name) and not os.path.lexists(attempt.folder / "work" / name):  # noqa: PTH113
            variable = re.sub(r"\W", "_", Path(name).name, flags=re.ASCII)
            if not variable[0].isalpha() or "_" not in variable:  # such a name may be reserved
                variable = f"file_{variable}"
            advice = (
                f"{name} lies beside the study, but a run starts in an empty folder: add "
                f"`files: {{{variable}: {name}}}` to the application. Then write ${variable} in its "
                "place, or link it in `prepare`"
            )
            return replace(outcome, reason=f"{in_work.sub('', outcome.reason).rstrip('.')}; {advice}")
    return outcome
