"""Taking over a machine's part of the store from whoever came before."""

from collections.abc import Callable

from perfstudy.batch import watch
from perfstudy.batch.ledger import Ledger
from perfstudy.campaign.machine_plan import MachinePlan
from perfstudy.store import placement
from perfstudy.store.lock import Lock
from perfstudy.store.stock_jobs import StockJobs


def await_earlier_steps(
    here: MachinePlan, lock: Lock, tell: Callable[[str], None], sleep: Callable[[float], None]
) -> None:
    """Wait for the steps that a killed driver left running, but for those in the ledger's live jobs."""
    if not lock.take_steps():
        tell("Waiting for the steps of a killed driver to end.")
    while not lock.take_steps():
        sleep(0.1)
    stock_jobs, ledger = StockJobs(here.store_folder), Ledger(here.store_folder)
    stock_jobs.revoke()
    if stock_jobs.any_started():
        tell("Waiting for the runs in the jobs of an earlier driver to end.")
        stock_jobs.wait(sleep)
    if scheduler := here.plan.machine.scheduler:
        watch.close_ended_jobs(ledger, scheduler.record_wait)
    if not ledger.jobs():  # the records have all that these files say
        placement.forget_answers(here.store_folder)
