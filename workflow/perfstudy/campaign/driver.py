"""`perfstudy run`: rounds through Snakemake's API, or plain `snakemake` if the user has flags for it."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from perfstudy import snakefile
from perfstudy.campaign import exits
from perfstudy.campaign.campaign import Campaign
from perfstudy.campaign.machine_plan import MachinePlan, by_local_rules, profile_of
from perfstudy.campaign.round import Round
from perfstudy.plan.allocation import BUILD_CORES
from perfstudy.results.outcomes import Results
from perfstudy.spec.errors import InputError


def drive(campaign: Campaign, conclude: Callable[[Results], int] | None = None) -> int:
    """Run the campaign to its end, and return the exit code. `conclude` takes the place of the report."""
    for here in campaign.machines:
        profile_of(here.plan.machine)
    with suppress(KeyboardInterrupt):
        campaign.interrupts.arm()
        campaign.start()
        while not campaign.interrupts.received and (round_ := campaign.next_round()):
            for machines in by_local_rules([here for here, work in round_.work.items() if work.attempts]):
                if not campaign.interrupts.received:
                    _run_round(campaign, round_, machines)
    if conclude:
        campaign.stop()
        is_whole = not campaign.interrupts.received and not campaign.interrupts.error
        return campaign.finish(
            code=conclude(campaign.results(campaign.machines[0].only)) if is_whole else exits.NOT_PASSED
        )
    return campaign.finish(runs_were_wanted=not campaign.request.builds_only)


def _run_round(campaign: Campaign, round_: Round, machines: Sequence[MachinePlan]) -> None:
    # Snakemake takes a second to import, which a finished study need not spend.
    from snakemake.api import SnakemakeApi
    from snakemake.exceptions import WorkflowError
    from snakemake.settings import types as settings
    from snakemake.settings.enums import Quietness

    from perfstudy.campaign import wiring
    from perfstudy.campaign.wiring import internals
    from perfstudy.campaign.wiring.driven import RoundWiring

    batch = machines[0].plan.machine.scheduler is not None
    cores = BUILD_CORES if batch else len(os.sched_getaffinity(0))
    wiring.handed_over.append(steps := RoundWiring(campaign, machines, Path("results"), cores))
    output = settings.OutputSettings(quiet={Quietness.ALL}, enable_file_logging=False)
    # Snakemake's own files go into a scratch folder. The link spares it odd characters in the results' path.
    with tempfile.TemporaryDirectory(prefix="perfstudy-") as scratch, SnakemakeApi(output) as api:
        Path(scratch, "results").symlink_to(campaign.folder.parent)
        resources = settings.ResourceSettings(
            cores=cores, local_cores=cores, nodes=sys.maxsize if batch else None
        )
        with _cache_in(scratch):
            workflow = api.workflow(resource_settings=resources, snakefile=snakefile(), workdir=Path(scratch))
            dag = workflow.dag(settings.DAGSettings(targets={*map(steps.path, steps.groups)}, forceall=True))
        try:
            dag.execute_workflow(
                executor="packed" if batch else "local",
                execution_settings=settings.ExecutionSettings(
                    keep_going=True, lock=False, keep_metadata=False, use_threads=True
                ),
                scheduling_settings=settings.SchedulingSettings(scheduler="greedy"),
                scheduler_settings=internals.greedy_settings(),
            )
        except WorkflowError:
            if not round_.has_failures and not campaign.interrupts.received:
                raise


@contextmanager
def _cache_in(folder: str) -> Iterator[None]:
    """Snakemake creates a cache as it reads a Snakefile, and the home folder may be read-only."""
    before = os.environ.get("XDG_CACHE_HOME")
    os.environ["XDG_CACHE_HOME"] = folder
    try:
        yield
    finally:
        del os.environ["XDG_CACHE_HOME"]
        os.environ.update({} if before is None else {"XDG_CACHE_HOME": before})


def through_snakemake(campaign: Campaign, arguments: Sequence[str]) -> int:
    """Start plain `snakemake` with the request as its configuration, and return its exit code."""
    if any(word == "-C" or word.partition("=")[0] == "--config" for word in arguments):
        raise InputError("--config would replace the study and its options. Use perfstudy's own options.")
    commands = []
    for machines in by_local_rules(campaign.machines):
        machine, request = machines[0].plan.machine, campaign.request
        # `--machine` may have given a file, which the machine's name alone would not find.
        chosen = [
            name for name, here in zip(campaign.chosen, campaign.machines, strict=True) if here in machines
        ]
        lists = {"machine": chosen, "set": request.settings, "only": request.only, "rerun": request.rerun}
        config = [f"{key}={json.dumps(list(values))}" for key, values in lists.items()]
        profile = (
            "local"
            if {"-e", "--executor"} & {w.partition("=")[0] for w in arguments}
            else profile_of(machine)
        )
        command = [sys.executable, "-m", "snakemake", *arguments, "--snakefile", str(snakefile())]
        command += ["--profile", str(snakefile().parent / "profiles" / profile)]
        command += ["--until", "build"] * request.builds_only
        results = os.path.join(".", request.results.expanduser())  # noqa: PTH118 - ./1.10 is no number
        commands.append(
            [*command, "--config", f"study={campaign.study.files[0]}", f"results={results}", *config]
        )
    if len(commands) == 1:
        os.execv(sys.executable, commands[0])  # so that it gets the signals
    return max(subprocess.call(command) for command in commands)
