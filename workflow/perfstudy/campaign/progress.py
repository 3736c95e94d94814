"""A progress bar on a terminal, and plain lines elsewhere."""

import re
import sys
import threading
from typing import TextIO

from perfstudy.plan.work import PlannedAttempt

_COUNTED = re.compile(r"\[ *(\d+)/(\d+)\] (.*)")  # as `Lines.ended` writes it
_PASSED = re.compile(r"(?!\w+: )(.*) \([\d.]+ s\)")


class Lines:
    def __init__(self, stream: TextIO | None = None) -> None:
        self._stream = stream  # None for standard output
        self.total = self.done = 0
        self.told: list[str] = []
        self._counting = threading.Lock()

    def begin(self, more: int) -> None:
        self.total += more

    def end(self) -> None:
        """Clear the display, before the summary is printed."""

    def tell(self, news: str) -> None:
        self.told.append(news)
        self._print(news)

    def relay(self, machine: str, line: str) -> None:
        """Show a line of another machine's driver."""
        self._print(f"{machine}: {line}")

    def started(self, attempt: PlannedAttempt) -> None:
        """Only the bar shows a start."""

    def ended(self, attempt: PlannedAttempt) -> str:
        """Show how the attempt's record says that it ended, and return its status."""
        status, reason = attempt.ending()
        with self._counting:
            self.done += 1
            count = f"[{self.done:{len(str(self.total))}}/{self.total}]"
            if status == "pending":
                self._print(f"{count} {attempt.label} did not start")
            elif status != "passed":
                self._print(f"{count} {status}: {attempt.label}: {reason}")
            else:
                self._passed(f"{count} {attempt.label} ({attempt.stored().record.seconds or 0:.1f} s)")
        return status

    def _print(self, line: str) -> None:
        print(f"{line}\n", end="", file=self._stream, flush=True)  # in one piece, among threads

    def _passed(self, line: str) -> None:
        self._print(line)


class Bar(Lines):
    def __init__(self) -> None:
        from rich import progress, table

        super().__init__()
        self._bar = progress.Progress(
            progress.BarColumn(bar_width=24),
            progress.MofNCompleteColumn(),
            progress.TimeElapsedColumn(),
            progress.TextColumn("{task.description}", markup=False, table_column=table.Column(no_wrap=True)),
            refresh_per_second=1,  # a timed run has the machine to itself
            transient=True,
        )
        self._task = self._bar.add_task("", visible=False)
        self._relayed: dict[str, progress.TaskID] = {}

    def begin(self, more: int) -> None:
        super().begin(more)
        self._bar.update(self._task, total=self.total, visible=True)
        self._bar.start()

    def end(self) -> None:
        self._bar.update(self._task, visible=False)
        self._bar.stop()

    def relay(self, machine: str, line: str) -> None:
        counted = _COUNTED.fullmatch(line)
        passed = counted and _PASSED.fullmatch(counted[3])
        if counted:
            if machine not in self._relayed:
                self._relayed[machine] = self._bar.add_task(machine)
            title = f"{machine}: {passed[1]}" if passed else machine
            done, total = map(int, counted.groups()[:2])
            self._bar.update(self._relayed[machine], completed=done, total=total, description=title)
            self._bar.start()
        if not passed:
            super().relay(machine, line)

    def started(self, attempt: PlannedAttempt) -> None:
        self._bar.update(self._task, description=attempt.label)

    def _print(self, line: str) -> None:
        self._bar.console.print(line, markup=False, highlight=False, emoji=False, soft_wrap=True)
        self._passed(line)

    def _passed(self, line: str) -> None:
        self._bar.update(self._task, completed=self.done)


def for_stdout(as_json: bool = False) -> Lines:
    if as_json:
        return Lines(sys.stderr)
    return Bar() if sys.stdout.isatty() else Lines()
