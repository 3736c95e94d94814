"""A record is the `key=value` lines that a step's script writes. A key's last line counts."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from perfstudy.spec import passwords
from perfstudy.store import files, variables

RECORD = "record"
CONFIGURE_RECORD = "configure.record"
ADOPTED = "adopted"  # the key that names the file of `logs` or `profiles` of which a run is a copy
RAN_TO_ITS_END = ("ok", "failed", "timeout")
ENDINGS = (*RAN_TO_ITS_END, "interrupted", "blocked")


@dataclass(frozen=True, slots=True)
class Record:
    """The keys are listed in docs/results.md."""

    notes: Mapping[str, str]

    def __getitem__(self, key: str) -> str:
        return self.notes.get(key, "")

    def by_path(self, kind: str) -> dict[Path, str]:
        """Return the notes whose keys are KIND.PATH."""
        notes = ((key, value) for key, value in self.notes.items() if key.startswith(f"{kind}./"))
        return {Path(key.removeprefix(f"{kind}.").replace("%3D", "=")): value for key, value in notes}

    def number(self, key: str) -> float | None:
        try:
            return float(self[key])
        except ValueError:
            return None

    @property
    def ending(self) -> str:
        """One of ENDINGS, or "" while the step runs or after SIGKILL."""
        return self["ending"] if self["ending"] in ENDINGS and not self.damaged else ""

    @property
    def started(self) -> float:
        """When the step started, or 0 if the record is damaged."""
        return self.number("started") or 0

    @property
    def damaged(self) -> bool:
        return self.number("started") is None

    @property
    def seconds(self) -> float | None:
        """How long the whole step took."""
        started, ended = self.number("started"), self.number("ended")
        return None if started is None or ended is None else ended - started

    @property
    def wall_times(self) -> list[float]:
        """The time of the `run` command in each pass."""
        times = [self.number("wall_time")]
        while times[-1] is not None:
            times.append(self.number(f"wall_time.{len(times) + 1}"))
        return [seconds for seconds in times if seconds is not None]

    @property
    def text(self) -> str:
        return "".join(f"{key}={value}\n" for key, value in self.notes.items())

    @property
    def modules(self) -> list[str]:
        return [name for name in self["modules"].split(":") if name]


def read(path: Path) -> Record | None:
    """Read a record. Return None if the step has not started."""
    try:
        text = path.read_bytes().decode(errors="replace")
    except (FileNotFoundError, NotADirectoryError):
        return None
    whole_lines = passwords.hidden(text).split("\n")[:-1]
    notes = {key: value for key, _, value in (line.partition("=") for line in whole_lines)}
    if "\nenv." in text:
        notes |= {key: variables.public(key[4:], notes[key]) for key in notes if key.startswith("env.")}
    return Record(notes)


def end(path: Path, ending: str, reason: str) -> None:
    """Close the record of a step that cannot do so itself, such as one whose job vanished."""
    now = f"{time.time():.6f}"
    earlier = read(path)
    notes = {"started": now, **(earlier.notes if earlier else {})}
    notes |= {"reason": " ".join(reason.split()), "ended": now, "ending": ending}
    files.write(path, Record(notes).text)
