"""Creating conda environments ahead of all else, since the checks load them."""

import subprocess
from collections.abc import Callable, Iterable

from perfstudy.analysis.endings import ending_of
from perfstudy.plan.plan import with_supports
from perfstudy.plan.steps import Environment, Run
from perfstudy.plan.work import Work
from perfstudy.scripts.writer import Place, Writer
from perfstudy.store import record
from perfstudy.store.layout import Attempt, Store
from perfstudy.store.manifest import Hold


def create(runs: Iterable[Run], store: Store, place: Place, tell: Callable[[str], None]) -> dict[str, Hold]:
    """Returns a hold for each environment that cannot be had, and for every step that rests on one."""
    steps = with_supports(runs)
    work = Work(store, {}, (step for step in steps if isinstance(step, Environment)))
    holds: dict[str, Hold] = {}
    for job in work.jobs:
        assert isinstance(job.step, Environment)
        if not job.step.prefix.exists():
            tell(f"Downloading the environment {job.step.slug} into {job.step.prefix}; this happens once.")
        Writer(place, work.folders).write(job)
        subprocess.run(["bash", job.script, "--driven"], check=False)
        status, reason = ending_of(Attempt(job.folder, record.read(job.record) or record.Record({})))
        if status != "passed":
            offer = "system" in place.machine.all_toolchains
            advice = ". To use the compilers on PATH instead, add --set toolchain=system" if offer else ""
            holds[job.step.digest] = Hold(status="blocked", reason=f"{reason}{advice}")
    for step in steps if holds else ():
        if hold := next((holds[need.digest] for need in step.needs if need.digest in holds), None):
            holds[step.digest] = hold
    return holds
