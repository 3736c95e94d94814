"""Creating conda environments, which the checks then load."""

import subprocess
from collections.abc import Callable, Container, Iterable

from perfstudy.plan.steps import Environment, Step, with_dependencies
from perfstudy.plan.work import Work
from perfstudy.scripts.writer import ScriptContext, Writer
from perfstudy.store import packages
from perfstudy.store.layout import Store
from perfstudy.store.manifest import Blocked


def missing(wanted: Iterable[Step], store: Store, again: Container[str] = ()) -> Work:
    return Work(store, (step for step in with_dependencies(wanted) if isinstance(step, Environment)), again)


def create(
    wanted: Iterable[Step],
    store: Store,
    context: ScriptContext,
    tell: Callable[[str], None],
    again: Container[str] = (),
    lock: int = subprocess.DEVNULL,
) -> dict[str, Blocked]:
    """Create the environments of these steps. Return those that failed, and each step that needs one."""
    steps = with_dependencies(wanted)
    work = missing(steps, store, again)
    blocked: dict[str, Blocked] = {}
    context.library.write()
    for attempt in work.attempts:
        step = attempt.step
        assert isinstance(step, Environment)
        prefix = step.packages.prefix
        if not prefix.exists():
            tell(f"Downloading the environment {step.slug} into {prefix}; this happens once.")
        elif not packages.is_whole(prefix):
            tell(f"The environment {step.slug} in {prefix} has lost files, so it is being mended.")
        Writer(context, work).write(attempt)
        subprocess.run(["bash", attempt.script, "--driven"], stdin=lock, check=False)
        store.forget()
        status, reason = attempt.ending()
        if status != "passed":
            if "system" in context.machine.all_toolchains:
                reason += ". To use the compilers on PATH instead, add --set toolchain=system"
            blocked[step.digest] = Blocked(status="blocked", reason=reason)
    if not blocked:
        return {}
    for later in steps:
        if cause := next((blocked[need.digest] for need in later.needs if need.digest in blocked), None):
            blocked[later.digest] = cause
    return blocked
