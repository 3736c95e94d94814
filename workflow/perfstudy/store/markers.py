"""The empty files that stand for finished steps in Snakemake's graph: STUDY/steps/MACHINE/RULE/SLUG-HASH.

Snakemake deletes what a rule declares, so rules declare these, never a result. Records say what is done.
"""

import re
from collections.abc import Container, Mapping
from pathlib import Path

from perfstudy.store.layout import HASH_LENGTH

FOLDER = "steps"
_NAME = re.compile(rf".+-[0-9a-f]{{{HASH_LENGTH}}}(\+\d+)?(\.log)?")
StepKey = tuple[str, str]  # a rule and a hash


def note_verdict(output_folder: Path, has_passed: bool) -> None:
    """The marker of the rule `verdict` exists while the study passes."""
    marker = output_folder / FOLDER / "passed"
    marker.parent.mkdir(exist_ok=True)
    if has_passed:
        marker.touch()
    else:
        marker.unlink(missing_ok=True)


def existing(folder: Path) -> dict[StepKey, str]:
    """Return the name of each marker in one machine's folder."""
    return {(path.parent.name, path.name[-HASH_LENGTH:]): path.name for path in _ours(folder)}


def _ours(folder: Path) -> list[Path]:
    """Return the markers and Snakemake's logs."""
    return [path for path in folder.glob("*/*") if _NAME.fullmatch(path.name)]


def rebuild(folder: Path, finished: Mapping[StepKey, str], planned: Container[str]) -> None:
    """Leave exactly the markers of the finished steps, and Snakemake's logs of the planned ones."""
    missing = dict(finished)
    for path in _ours(folder):
        digest = path.name.removesuffix(".log")[-HASH_LENGTH:]
        if path.name.endswith(".log"):
            is_wanted = digest in planned
        else:
            is_wanted = missing.pop((path.parent.name, digest), None) is not None
        if not is_wanted:
            path.unlink()
    for rule in {rule for rule, _ in missing}:
        (folder / rule).mkdir(parents=True, exist_ok=True)
    for (rule, _), name in missing.items():
        (folder / rule / name).touch()
