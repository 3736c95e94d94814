"""All that we use of Snakemake beyond its public API. tests/workflow/test_internals.py pins each use.

`workflow` is the object of that name in a Snakefile. Most of its settings arrive after the Snakefile is read,
so all here but the first five functions must wait for `around_the_graph`.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from snakemake.scheduling import greedy


def greedy_settings() -> Any:
    """Return the settings of the greedy scheduler. The API needs them, and does not export their class."""
    return greedy.SchedulerSettings()


def is_driver(workflow: Any) -> bool:
    """False in a Snakemake that another one started for a single job."""
    return bool(workflow.is_main_process)


def is_module(workflow: Any) -> bool:
    return not workflow.modifier.is_main_snakefile()


def cores(workflow: Any) -> int:
    return int(workflow.resource_settings.cores or 1)


def around_the_graph(workflow: Any, context: Callable[[], AbstractContextManager[None]]) -> None:
    """Have Snakemake draw its graph within the context. Its first hook, `onstart`, comes after that."""
    draw = workflow._build_dag

    def draw_within() -> None:
        with context():
            draw()

    workflow._build_dag = draw_within


def await_local_jobs(api: Any) -> None:
    """After an interrupt, Snakemake would tear down what its local jobs still use."""
    scheduler = api._workflow.scheduler
    if scheduler and scheduler._local_executor:
        scheduler._local_executor.shutdown()


def has_outputs_in(workflow: Any, folder: Path) -> bool:
    """Whether the graph has a job that writes there. An importing workflow's target may need none."""
    return any(Path(file).is_relative_to(folder) for job in workflow.dag.jobs for file in job.output)


def executor(workflow: Any) -> str:
    """Return the name of the executor that will run jobs, or "" for a dry run, --dag and their kin."""
    return "" if workflow.executor_plugin is None or workflow.dryrun else str(workflow.executor_plugin.name)


def forced_outputs(workflow: Any) -> set[str]:
    """Return the files that the user forces, and the output patterns of the rules that are forced."""
    settings = workflow.dag_settings
    forced = {*(settings.forcerun or ()), *(settings.targets if settings.forcetargets else ())}
    rules = (rule for rule in workflow.rules if settings.forceall or rule.name in forced)
    return {os.path.abspath(path) for path in (*forced, *(file for rule in rules for file in rule.output))}  # noqa: PTH100


def force(workflow: Any, output: str) -> None:
    """Have the job that writes this file run, if the graph has it, as `--forcerun` would."""
    workflow.dag.forcefiles.add(output)


def refusals(workflow: Any, runs_are_local: bool) -> Iterator[str]:
    """Yield why each flag that cannot work with this workflow is refused."""
    storage, threads = workflow.storage_settings, workflow.resource_settings
    for given, reason in (
        (workflow.touch, "--touch would mark steps as done that never ran"),
        (
            workflow.execution_settings.retries,
            "--retries is not needed: the same command retries what failed",
        ),
        (workflow.remote_execution_settings.immediate_submit, "--immediate-submit would skip the checks"),
        (workflow.group_settings.overwrite_groups, "--groups would let timed runs overlap"),
        (
            runs_are_local and (threads.max_threads or threads.overwrite_threads),
            "--max-threads and --set-threads would let timed runs overlap",
        ),
        (
            storage.default_storage_provider
            or len(storage.shared_fs_usage) < len(type(storage)().shared_fs_usage),
            "--default-storage-provider and --shared-fs-usage cannot work: steps need a shared file system",
        ),
    ):
        if given:
            yield reason


def adjust(workflow: Any, stock: bool, most_threads: int) -> None:
    # Our rules must run in this process, which holds the locks.
    workflow.execution_settings.use_threads = True
    # The default rate limit wakes Snakemake every second while a timed run is on, and no flag turns it off.
    limit = workflow.scheduling_settings.max_jobs_per_timespan
    if not stock and limit and (limit.max_jobs, limit.timespan) == (100, 1):
        workflow.scheduling_settings.max_jobs_per_timespan = None
    # Snakemake cuts a job's threads down to --cores, even if the job runs on another host.
    if most_threads > (workflow.resource_settings.cores or most_threads):
        workflow.register_resource("_cores", most_threads)
