"""What a study is doing on one machine right now, as any process on any login node can find out."""

from pathlib import Path

from pydantic import BaseModel

from perfstudy.batch import control
from perfstudy.batch.ledger import Ledger
from perfstudy.batch.schedulers.base import NoAnswer
from perfstudy.store import lock, spending
from perfstudy.store.spending import Outlook
from perfstudy.store.stock_jobs import StockJobs


class Live(BaseModel):
    is_driven: bool
    jobs: list[list[str]]  # each one's id, steps, state and reason
    silence: str  # why the scheduler gave no states
    outlook: Outlook


def of_study(machine_folder: Path, study: str) -> Live:
    ledger, states, silence = Ledger(machine_folder), {}, ""
    jobs = ledger.jobs(study)
    try:
        states = control.survey(ledger, jobs)
    except NoAnswer as error:
        silence = str(error)
    rows, alive = [], set[str]()
    for job in jobs:
        state = states.get(job.token)
        words = [state.state, state.reason] if state else ["unknown", ""]
        rows.append([job.job_id or "-", str(len(job.records)), *words])
        if not state or state.phase != "ended":
            alive.update(job.steps)
    has_own_steps = study in lock.studies_at_work(machine_folder) or StockJobs(machine_folder).any_alive()
    outlook = Outlook()
    if spent := spending.read(machine_folder, study):
        running = spent.close_ended(machine_folder, None if has_own_steps else alive)
        outlook = spent.outlook(machine_folder, running)
    return Live(is_driven=lock.is_driven(machine_folder, study), jobs=rows, silence=silence, outlook=outlook)
