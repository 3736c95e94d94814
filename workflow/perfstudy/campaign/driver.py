"""`perfstudy run`: rounds through Snakemake's API, or plain `snakemake` if the user has flags for it."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from perfstudy import process, snakefile
from perfstudy.campaign import step_table
from perfstudy.campaign.campaign import Campaign
from perfstudy.campaign.interrupts import Interrupts
from perfstudy.campaign.machine_plan import MachinePlan, by_local_rules, profile_of
from perfstudy.campaign.planning import Planned
from perfstudy.campaign.progress import Lines
from perfstudy.campaign.round import Round
from perfstudy.plan.allocation import BUILD_CORES
from perfstudy.spec.errors import InputError


@contextmanager
def driven(
    planned: Planned,
    progress: Lines,
    on_start: Callable[[Interrupts], None] = lambda _: None,
    before_runs: Callable[[], None] = lambda: None,
) -> Iterator[Campaign]:
    """Run every round, or until an interrupt. Yield the campaign after that, while it still has its locks.

    `on_start` is called once it has them, and `before_runs` before any run starts.
    """
    planned.refuse_to_run()
    for here in planned.machines:
        profile_of(here.plan.machine)
    with Campaign(planned, progress, interrupts := Interrupts()) as campaign:
        with suppress(KeyboardInterrupt):
            interrupts.arm()
            for notice in planned.notices():
                progress.tell(notice)
            on_start(interrupts)
            for round_ in campaign.rounds():
                busy = (each.here for each in round_.machines.values() if each.work.attempts)
                for machines in by_local_rules(busy):
                    if not interrupts.received:
                        _run_round(round_, machines, interrupts, before_runs)
        campaign.stop()
        yield campaign


def _run_round(
    round_: Round, machines: Sequence[MachinePlan], interrupts: Interrupts, before_runs: Callable[[], None]
) -> None:
    # Snakemake takes a second to import, which a finished study need not spend.
    process.import_without("snakemake.scheduling.milp", "pulp")  # we use the greedy scheduler
    from snakemake.api import SnakemakeApi
    from snakemake.exceptions import WorkflowError
    from snakemake.settings import types as settings
    from snakemake.settings.enums import Quietness

    from perfstudy.campaign.wiring import internals
    from perfstudy.campaign.wiring.driven import DriverWiring

    # Snakemake opens the Snakefile with it. Its way to the web is a tenth of Snakemake's start.
    process.import_without("smart_open", "requests")
    is_batch = machines[0].plan.machine.scheduler is not None
    cores = BUILD_CORES if is_batch else len(os.sched_getaffinity(0))
    wiring = DriverWiring(machines, Path("results"), interrupts, lambda: round_, before_runs)
    for here in machines:
        wiring.table |= step_table.of_round(here, round_.machines[here.name].work, cores)
    targets = {f"{wiring.folder}/steps/{marker}" for marker in wiring.table}
    # Snakemake copies its configuration deeply, but for functions.
    config = settings.ConfigSettings(config={"wiring": lambda: wiring}, config_args="")
    resources = settings.ResourceSettings(
        cores=cores, local_cores=cores, nodes=sys.maxsize if is_batch else None
    )
    output = settings.OutputSettings(quiet={Quietness.ALL}, enable_file_logging=False)
    # Snakemake's own files go into a scratch folder. The link spares it odd characters in the results' path.
    with tempfile.TemporaryDirectory(prefix="perfstudy-") as scratch, SnakemakeApi(output) as api:
        Path(scratch, "results").symlink_to(machines[0].request.results_folder)
        with _cache_in(scratch):
            workflow = api.workflow(resources, config, snakefile=snakefile(), workdir=Path(scratch))
            dag = workflow.dag(settings.DAGSettings(targets=targets, forceall=True))
        try:
            dag.execute_workflow(
                executor="packed" if is_batch else "local",
                execution_settings=settings.ExecutionSettings(
                    keep_going=True, lock=False, keep_metadata=False, use_threads=True
                ),
                scheduling_settings=settings.SchedulingSettings(scheduler="greedy"),
                scheduler_settings=internals.greedy_settings(),
            )
        except WorkflowError:
            if not round_.has_failures and not interrupts.received:
                raise
        finally:
            if interrupts.received:
                internals.await_local_jobs(workflow)


@contextmanager
def _cache_in(folder: str) -> Iterator[None]:
    """Snakemake creates a cache as it reads a Snakefile, and the home folder may be read-only."""
    before = os.environ.get("XDG_CACHE_HOME")
    os.environ["XDG_CACHE_HOME"] = folder
    try:
        yield
    finally:
        if before is None:
            del os.environ["XDG_CACHE_HOME"]
        else:
            os.environ["XDG_CACHE_HOME"] = before


def through_snakemake(planned: Planned, arguments: Sequence[str]) -> int:
    """Start plain `snakemake` with the request as its configuration, and return its exit code."""
    if any(word == "-C" or word.partition("=")[0] == "--config" for word in arguments):
        raise InputError("--config would replace the study and its options. Use perfstudy's own options.")
    commands = [_command(machines, arguments) for machines in by_local_rules(planned.machines)]
    if len(commands) == 1:
        os.execv(sys.executable, commands[0])  # so that it gets the signals
    return max(subprocess.call(command) for command in commands)


def _command(machines: Sequence[MachinePlan], arguments: Sequence[str]) -> list[str]:
    request, plan = machines[0].request, machines[0].plan
    has_executor = any(word.partition("=")[0] in ("-e", "--executor") for word in arguments)
    profile = snakefile().parent / "profiles" / ("local" if has_executor else profile_of(plan.machine))
    command = [sys.executable, "-m", "snakemake", *arguments]
    command += ["--snakefile", str(snakefile()), "--profile", str(profile)]
    if request.builds_only:
        command += ["--until", "build"]
    results = os.path.join(".", request.results.expanduser())  # noqa: PTH118 - ./1.10 is no number
    command += ["--config", f"study={plan.study.files[0]}", f"results={results}"]
    # `--machine` may have given a file, which the machine's name alone would not find.
    references = [here.plan.reference for here in machines]
    lists = {"machine": references, "set": request.settings, "only": request.only, "rerun": request.rerun}
    return [*command, *(f"{key}={json.dumps(list(values))}" for key, values in lists.items())]
