"""A progress bar on a terminal, plain lines elsewhere, and records for a laptop that follows through ssh."""

import json
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any, TextIO

from perfstudy.plan.work import PlannedAttempt
from perfstudy.store.spending import Outlook

_LONG_STEP, _BETWEEN_OUTLOOKS = (
    10,
    60,
)  # seconds; plain lines tell of the first such step, and then this often


@dataclass(frozen=True)
class StepEnd:
    done: int
    total: int
    label: str
    status: str
    reason: str
    seconds: float

    def __str__(self) -> str:
        count = f"[{self.done:{len(str(self.total))}}/{self.total}]"
        if self.status == "passed":
            return f"{count} {self.label} ({self.seconds:.1f} s)"
        if self.status == "pending":
            return f"{count} {self.label} did not start"
        return f"{count} {self.status}: {self.label}: {self.reason}"


class Lines:
    INTERVAL: float = 5  # seconds between two calls of `foresee`

    def __init__(self, stream: TextIO | None = None) -> None:
        self._stream = stream  # None for standard output
        self._total = self._done = 0
        self.told: list[str] = []
        self._counting = threading.Lock()
        self._began = time.monotonic()
        self._foreseen: dict[str, float] = {}  # when, by machine

    def begin(self, more: int) -> None:
        self._total += more

    def end(self) -> None:
        """Clear the display, before the summary is printed."""

    def tell(self, news: str) -> None:
        self.told.append(news)
        self._show_news(news, machine="")

    def started(self, attempt: PlannedAttempt) -> None:
        """Only the bar shows a start."""

    def foresee(self, outlook: Outlook, machine: str = "") -> None:
        now = time.monotonic()
        is_first_long = machine not in self._foreseen and any(
            each.seconds >= _LONG_STEP for each in outlook.running
        )
        if is_first_long or now - self._foreseen.get(machine, self._began) >= _BETWEEN_OUTLOOKS:
            self._foreseen[machine] = now
            for line in outlook.lines():
                self._show_news(line, machine)

    def ended(self, attempt: PlannedAttempt, status: str, reason: str, seconds: float) -> None:
        with self._counting:
            self._done += 1
            self._show_end(
                StepEnd(self._done, self._total, attempt.label, status, reason, seconds), machine=""
            )

    def relay(self, machine: str, event: str | Mapping[str, Any]) -> None:
        """Show news of another machine, or any other event as `Records` has written it there."""
        if isinstance(event, str):
            self._show_news(event, machine)
        elif "running" in event:
            self.foresee(Outlook.model_validate(event), machine)
        else:
            self._show_end(StepEnd(**event), machine)

    def _show_news(self, news: str, machine: str) -> None:
        self._print(f"{machine}: {news}" if machine else news)

    def _show_end(self, end: StepEnd, machine: str) -> None:
        self._show_news(str(end), machine)

    def _print(self, line: str) -> None:
        print(f"{line}\n", end="", file=self._stream, flush=True)  # in one piece, among threads


class Records(Lines):
    """Each line is JSON: a string for news, and an object for a step's end or for an outlook."""

    def foresee(self, outlook: Outlook, machine: str = "") -> None:
        self._print(outlook.model_dump_json())

    def _show_news(self, news: str, machine: str) -> None:
        self._print(json.dumps(news))

    def _show_end(self, end: StepEnd, machine: str) -> None:
        self._print(json.dumps(asdict(end)))


class Bar(Lines):
    INTERVAL = 1

    def __init__(self) -> None:
        from rich import progress, table, text

        super().__init__()
        outlooks = self._outlooks = dict[str, list[str]]()  # lines, by machine

        class WithOutlooks(progress.Progress):
            def get_renderables(self) -> Iterator[Any]:
                yield from super().get_renderables()
                for lines in list(outlooks.values()):
                    yield from map(text.Text, lines)

        self._bar = WithOutlooks(
            progress.BarColumn(bar_width=24),
            progress.MofNCompleteColumn(),
            progress.TimeElapsedColumn(),
            progress.TextColumn("{task.description}", markup=False, table_column=table.Column(no_wrap=True)),
            refresh_per_second=1,  # a timed run has the machine to itself
            transient=True,
        )
        self._tasks = {"": self._bar.add_task("", visible=False)}  # by machine; "" is this host

    def begin(self, more: int) -> None:
        super().begin(more)
        self._bar.update(self._tasks[""], total=self._total, visible=True)
        self._bar.start()

    def end(self) -> None:
        self._bar.update(self._tasks[""], visible=False)
        self._outlooks.clear()
        self._bar.stop()

    def started(self, attempt: PlannedAttempt) -> None:
        self._bar.update(self._tasks[""], description=attempt.label)

    def foresee(self, outlook: Outlook, machine: str = "") -> None:
        self._outlooks[machine] = [f"{machine}: {line}" if machine else line for line in outlook.lines()]
        if machine:
            self._bar.start()

    def _show_end(self, end: StepEnd, machine: str) -> None:
        if machine not in self._tasks:
            self._tasks[machine] = self._bar.add_task(machine)
        self._bar.update(self._tasks[machine], completed=end.done, total=end.total)
        if machine:  # of which no start is known
            self._bar.update(self._tasks[machine], description=f"{machine}: {end.label}")
            self._bar.start()
        if end.status != "passed":
            super()._show_end(end, machine)

    def _print(self, line: str) -> None:
        self._bar.console.print(line, markup=False, highlight=False, emoji=False, soft_wrap=True)


def for_stdout(as_json: bool = False) -> Lines:
    if as_json:
        return Lines(sys.stderr)
    return Bar() if sys.stdout.isatty() else Lines()
