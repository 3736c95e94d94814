"""A study's hold on one machine's part of the store, which other studies may be using too."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from perfstudy.batch import watch
from perfstudy.batch.dispatcher import Backoff
from perfstudy.batch.ledger import Ledger
from perfstudy.campaign.machine_plan import MachinePlan
from perfstudy.formatting import counted, listing
from perfstudy.plan.cost import Costs
from perfstudy.plan.work import Work
from perfstudy.store import lock, manifest, placement, record, spending
from perfstudy.store.layout import Store
from perfstudy.store.record import Record
from perfstudy.store.spending import Spending
from perfstudy.store.stock_jobs import StockJobs

_TICK = 0.2  # seconds


class Taken(NamedTuple):
    """A step that another study is at work on."""

    study: str
    record: Path

    def stored(self) -> Record:
        return record.read(self.record) or Record({})

    def settles(self, time_limit: float) -> bool:
        """Whether it has ended as it would under this limit."""
        found = self.stored()
        if found.ending == "timeout":
            return (found.number("time_limit") or 0) >= time_limit
        return found.ending in ("ok", "failed")


class Tenancy:
    """Making one takes the study's own lock, and `close` releases all.

    Studies take turns to prepare their rounds. A study that is `alone` keeps its turn to the end.
    """

    def __init__(
        self, here: MachinePlan, alone: bool, tell: Callable[[str], None], sleep: Callable[[float], None]
    ) -> None:
        self._here, self._folder, self._study = here, here.store_folder, str(here.plan.study.name)
        self._scheduler = here.plan.machine.scheduler
        self.is_alone, self._tell, self._sleep = alone or not self._scheduler, tell, sleep
        lock.refuse_own_process(self._folder)
        with ExitStack() as held:
            self._shared = held.enter_context(lock.SharedLock(self._folder))
            self._host = None
            if not self._scheduler:
                self._host = held.enter_context(closing(lock.HostLock(self._folder.parent)))
            folder = lock.study_folder(self._folder, self._study)
            own = lock.Lock(folder, self._study, here.name, is_local=not self._scheduler)
            self.lock = held.enter_context(own)
            self._held = held.pop_all()
        self.spending = Spending()
        self._has_moved_in = False

    def close(self) -> None:
        self._held.close()

    def move_in(self) -> None:
        """Wait for whoever must end first, and count what the study's earlier campaigns have spent."""
        if self._has_moved_in:
            return
        self._wait(self._shared.join, lambda: f"Waiting for {lock.last_driver(self._folder)[0]} to end.")
        if self._host:
            self._wait(self._host.take, self._whose_turn)
        if self.is_alone:
            self._wait(lambda: self._shared.take_turn(self._study), self._whose_turn)
        self._wait(self._take_steps, lambda: "Waiting for the steps of a killed driver to end.")
        with self.turn():
            stock_jobs = StockJobs(self._folder)
            stock_jobs.revoke()
            if stock_jobs.any_started():
                self._tell("Waiting for the runs in the jobs of an earlier driver to end.")
                stock_jobs.wait(self._sleep)
            self._close_ended_jobs()
            if not Ledger(self._folder).jobs() and not self.has_neighbours():
                placement.forget_answers(self._folder)  # the records have all that these files say
            self.spending = spending.read(self._folder, self._study) or self._spending_by_the_store()
            self.end_round()
        self._has_moved_in = True

    @contextmanager
    def turn(self) -> Iterator[None]:
        if self.is_alone:
            yield
            return
        self._wait(self._shared.take_turn, self._whose_turn, quiet_for=2)
        try:
            yield
        finally:
            self._shared.end_turn()

    def note_environments(self, work: Work) -> None:
        """Let `status` show them while the checks create them, ahead of the round."""
        if work.attempts:
            costs = Costs(self._here.plan, work.store)
            for attempt in work.attempts:
                self.spending.open[str(attempt.record.relative_to(work.store.folder))] = costs.opened(attempt)
            spending.write(self._folder, self._study, self.spending)

    def begin_round(self) -> None:
        """From here on, other studies leave the open attempts to us."""
        self.spending.is_under_way = True
        spending.write(self._folder, self._study, self.spending)

    def end_round(self) -> None:
        self.spending.is_under_way = False
        alive = None if StockJobs(self._folder).any_alive() else Ledger(self._folder).submitted()
        self.spending.close_ended(self._folder, alive)
        spending.write(self._folder, self._study, self.spending)

    def has_neighbours(self) -> bool:
        return bool(self._neighbours())

    def taken(self, among: Collection[str] | None = None) -> dict[str, Taken]:
        """Return the steps that other studies have planned or submitted and that have not ended, by hash."""
        found: list[tuple[str, Taken]] = []
        for study in self._neighbours():
            if (theirs := spending.read(self._folder, study)) and theirs.is_under_way:
                found += [
                    (each.step, Taken(study, self._folder / path)) for path, each in theirs.open.items()
                ]
        for job in Ledger(self._folder).jobs():
            if job.owner != self._study:
                found += [(step, Taken(job.owner, Path(path))) for step, path in job.steps.items()]
        endings = {each: each.stored().ending for step, each in found if among is None or step in among}
        # A build whose configuration has failed will never have a record.
        failed = {each.record.parent for each, ending in endings.items() if ending not in ("", "ok")}
        unended = ((step, each) for step, each in found if endings.get(each) == "")
        return {step: each for step, each in unended if each.record.parent not in failed}

    def wait_for(self, steps: Mapping[str, Taken]) -> None:
        """Wait until no other study is at work on any of these steps."""
        assert self._scheduler
        studies = listing(sorted({each.study for each in steps.values()}))
        self._tell(f"Waiting for {counted(len(steps), 'step')} that this study shares with {studies}.")
        looks, questions = Backoff(min(self._scheduler.poll, 5)), Backoff(self._scheduler.poll)
        while steps:
            self._sleep(_TICK)
            if questions.due:
                with self.turn():
                    self._close_ended_jobs()
                questions.postpone()
            if looks.due:
                steps = self.taken(among=steps)
                looks.postpone()

    def owns_stock_jobs(self) -> bool:
        return lock.last_alone(self._folder) == self._study

    def _neighbours(self) -> list[str]:
        return [study for study in lock.studies_at_work(self._folder) if study != self._study]

    def _take_steps(self) -> bool:
        """Without a scheduler, the steps of any study would disturb our timings."""
        if lock.has_steps(self._folder) or (not self._scheduler and self.has_neighbours()):
            return False
        if self._host and self._host.others_at_work():
            return False
        return self.lock.take_steps()

    def _close_ended_jobs(self) -> None:
        """See to our own jobs, and to those that have lost their driver."""
        if self._scheduler:
            ledger = Ledger(self._folder)
            jobs = [
                job
                for job in ledger.jobs()
                if job.owner == self._study or not lock.is_driven(self._folder, job.owner)
            ]
            watch.close_ended_jobs(ledger, jobs, self._scheduler.record_wait)

    def _spending_by_the_store(self) -> Spending:
        """A study that has run before, and whose sums are lost, has spent at least what its runs took."""
        here, results = self._here, self._here.request.results_folder
        if not manifest.path_of(results, self._study, here.name).exists():
            return Spending()
        return Spending(node_seconds=Costs(here.plan, Store(results, here.name)).stored_node_seconds())

    def _whose_turn(self) -> str:
        if self._host and (others := self._host.others_at_work()):
            return f"Waiting until {others[0].name} has had its turn on {others[0].parents[1].name}."
        holder = lock.last_alone(self._folder)
        if holder == self._study or holder not in lock.driven_studies(self._folder):
            holder = "another study"
        return f"Waiting until {holder} has had its turn on {self._here.name}."

    def _wait(self, succeeds: Callable[[], bool], news: Callable[[], str], quiet_for: float = 0) -> None:
        ticks = 0
        while not succeeds():
            if ticks == round(quiet_for / _TICK):
                self._tell(news())
            ticks += 1
            self._sleep(_TICK)
