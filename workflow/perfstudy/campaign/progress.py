"""A progress bar on a terminal, and plain lines elsewhere."""

import sys
from collections.abc import Sequence

from perfstudy.plan.work import PlannedAttempt
from perfstudy.store import record
from perfstudy.store.endings import ending_of
from perfstudy.store.layout import Attempt


class Lines:
    def __init__(self) -> None:
        self.total = self.done = 0

    def begin(self, total: int) -> None:
        self.total = total

    def end(self) -> None:
        """Called before the summary is printed."""

    def tell(self, news: str) -> None:
        print(news, flush=True)

    def started(self, job: PlannedAttempt) -> None:
        """Only the bar shows it."""

    def ended(self, jobs: Sequence[PlannedAttempt]) -> None:
        for job in jobs:
            if found := record.read(job.record):
                self.done += 1
                status, reason = ending_of(Attempt(job.folder, found))
                if status == "passed":
                    self._passed(f"{job.label} ({found.seconds or 0:.1f} s)")
                else:
                    self.tell(f"{self._count()} {status}: {job.label}: {reason}")

    def _passed(self, what: str) -> None:
        self.tell(f"{self._count()} {what}")

    def _count(self) -> str:
        return f"[{self.done:{len(str(self.total))}}/{self.total}]"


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
        self._task = self._bar.add_task("")

    def begin(self, total: int) -> None:
        super().begin(total)
        self._bar.update(self._task, total=total)
        self._bar.start()

    def end(self) -> None:
        self._bar.stop()

    def tell(self, news: str) -> None:
        self._bar.console.print(news, markup=False, highlight=False, emoji=False, soft_wrap=True)

    def started(self, job: PlannedAttempt) -> None:
        self._bar.update(self._task, description=job.label)

    def ended(self, jobs: Sequence[PlannedAttempt]) -> None:
        super().ended(jobs)
        self._bar.update(self._task, completed=self.done)

    def _passed(self, what: str) -> None:
        """The bar has moved, which says enough."""


def for_stdout() -> Lines:
    return Bar() if sys.stdout.isatty() else Lines()
