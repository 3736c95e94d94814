"""Clearing a ledger of the jobs that ended while no driver was there."""

import time

from perfstudy.batch import control
from perfstudy.batch.dialect import NoAnswer
from perfstudy.batch.ledger import Ledger
from perfstudy.batch.task import Destination, Progress
from perfstudy.batch.watch import Watch


def settle(destination: Destination) -> None:
    """Afterwards, what those jobs left undone is free to be tried again."""
    ledger, client = Ledger(destination.ledger), destination.client
    allocations = ledger.allocations()
    try:
        jobs = control.survey(ledger, allocations)
    except NoAnswer:
        return  # the dispatcher goes on asking
    watches = [Watch(allocation, ledger, client) for allocation in allocations if allocation.token in jobs]
    for watch in watches:
        watch.hear(jobs[watch.allocation.token])
    for watch in (watch for watch in watches if watch.ended_at is not None):
        while watch.newly_finished() or not watch.is_over(destination.site.record_wait):
            time.sleep(0.1)
        for key in watch.unfinished:
            if client.progress(key) is Progress.STARTED:
                client.lost(key, f"{watch.last_words()} while it ran")
        ledger.strike(watch.allocation)
