"""Jobs as Snakemake sees them, in the order in which they should start."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from shlex import quote

from perfstudy.plan.steps import Run
from perfstudy.plan.work import PlannedAttempt
from perfstudy.scripts.writer import command

# Snakemake spends about 10 ms on a job, and more the more there are. So in a large study, local runs share.
_ENOUGH_TURNS = 50
_MOST_IN_A_TURN = 100


@dataclass(frozen=True)
class Turn:
    """One job, or several local runs of the same repeat and build, which go one after the other."""

    machine: str
    jobs: tuple[PlannedAttempt, ...]

    @property
    def marker(self) -> str:
        return marker_of(self.machine, self.jobs[0])


def marker_of(machine: str, job: PlannedAttempt) -> str:
    return f"{job.rule}/{machine}/{job.name}"


def position(job: PlannedAttempt) -> tuple[int, str]:
    """Builds, then each repeat, then the tools. The hash shuffles the cases, so that drift favours none."""
    if not isinstance(job.step, Run):
        return 0, ""
    return job.step.repeat if job.rule == "run" else 1_000_000, job.step.digest


def turns(machine: str, jobs: Sequence[PlannedAttempt], share: bool) -> list[Turn]:
    size = min(_MOST_IN_A_TURN, len(jobs) // _ENOUGH_TURNS or 1) if share else 1
    alike: dict[object, list[PlannedAttempt]] = {}
    for job in sorted(jobs, key=position):
        key = (position(job)[0], job.after) if isinstance(job.step, Run) else job
        alike.setdefault(key, []).append(job)
    made = []
    for waiting in map(iter, alike.values()):
        while members := tuple(islice(waiting, size)):
            made.append(Turn(machine, members))
    return sorted(made, key=lambda turn: position(turn.jobs[0]))


def local_command(jobs: Sequence[PlannedAttempt], cores: int) -> str:
    if len(jobs) == 1:
        return f"exec {command(jobs[0])} {cores}"
    scripts = " ".join(quote(str(job.script)) for job in jobs)
    # No further run starts once the driver is gone or has been told to stop.
    return (
        f"trap exit INT TERM HUP; status=0; for script in {scripts}; "
        'do kill -0 $PPID 2>/dev/null; bash "$script" --driven || status=1; done; exit $status'
    )
