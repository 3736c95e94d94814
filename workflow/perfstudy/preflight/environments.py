"""Creating conda environments ahead of all else, since the checks load them."""

import subprocess
from collections.abc import Callable, Iterable

from perfstudy.plan.plan import with_dependencies
from perfstudy.plan.steps import Environment, Run
from perfstudy.plan.work import Work
from perfstudy.scripts.writer import ScriptContext, Writer
from perfstudy.store import record
from perfstudy.store.endings import ending_of
from perfstudy.store.layout import Attempt, Store
from perfstudy.store.manifest import Blocked


def create(
    runs: Iterable[Run], store: Store, context: ScriptContext, tell: Callable[[str], None]
) -> dict[str, Blocked]:
    """Create the environments. Return why each that failed, and each step that needs it, is blocked."""
    steps = with_dependencies(runs)
    work = Work(store, {}, (step for step in steps if isinstance(step, Environment)))
    blocked: dict[str, Blocked] = {}
    for attempt in work.attempts:
        assert isinstance(attempt.step, Environment)
        if not attempt.step.prefix.exists():
            tell(
                f"Downloading the environment {attempt.step.slug} into {attempt.step.prefix}; this happens once."
            )
        Writer(context, work.folders).write(attempt)
        subprocess.run(["bash", attempt.script, "--driven"], check=False)
        status, reason = ending_of(Attempt(attempt.folder, record.read(attempt.record) or record.Record({})))
        if status != "passed":
            offer = "system" in context.machine.all_toolchains
            advice = ". To use the compilers on PATH instead, add --set toolchain=system" if offer else ""
            blocked[attempt.step.digest] = Blocked(status="blocked", reason=f"{reason}{advice}")
    for step in steps if blocked else ():
        if hold := next((blocked[need.digest] for need in step.needs if need.digest in blocked), None):
            blocked[step.digest] = hold
    return blocked
