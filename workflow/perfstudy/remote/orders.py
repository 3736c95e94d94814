"""What a detached driver is told, and the folder that tells the next connection how it stands."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel

from perfstudy.store import files, lock

READY = "the driver has its folder"  # its last line to the agent that starts it


class Order(BaseModel):
    """A campaign that the other machine is to run. `study` is a file of its parcel."""

    study: str
    machine: str
    settings: list[str]
    only: list[str]
    rerun: list[str]
    builds_only: bool
    refetch: bool
    fingerprint: str
    snapshots: list[str]

    def is_like(self, other: "Order") -> bool:
        asked = {"fingerprint", "only", "rerun", "builds_only"}
        return self.model_dump(include=asked) == other.model_dump(include=asked)


class Ending(BaseModel):
    """What the driver's campaign came to, beyond the statuses of its runs."""

    code: int
    had_work: bool = True
    remarks: Sequence[str] = ()


class DriverFolder:
    """All of it is files, since the next login may land on another node."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.order_file = path / "order.json"
        self.progress = path / "progress"  # a line of JSON for each event
        self.log = path / "log"  # all else that the driver prints, such as the error that ends it
        self.ending_file = path / "exit"
        self.collected = path / "collected"  # exists once a laptop has seen the driver's end

    @classmethod
    def of(cls, results: Path, study: str, machine: str) -> "DriverFolder":
        return cls(results / "store" / machine / "campaigns" / study)

    def is_alive(self) -> bool:
        return lock.driven_study(self.path) is not None

    def order(self) -> Order | None:
        return files.read(Order, self.order_file)

    def ending(self) -> Ending | None:
        """Return None while the driver runs, and after it was killed."""
        return files.read(Ending, self.ending_file)
