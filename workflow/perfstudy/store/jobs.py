"""Which steps are in the hands of a batch scheduler."""

from pathlib import Path

from perfstudy.batch.ledger import Ledger
from perfstudy.store.layout import ATTEMPT


def ledger_of(machine_folder: Path) -> Ledger:
    return Ledger(machine_folder / "jobs")


def by_step(machine_folder: Path) -> dict[str, str]:
    """The id of the live job that holds each step, by the step's hash."""
    return {
        match["hash"]: allocation.job_id or "(being submitted)"
        for allocation in ledger_of(machine_folder).allocations()
        for key in allocation.tasks
        if (match := ATTEMPT.fullmatch(Path(key).parent.name))
    }
