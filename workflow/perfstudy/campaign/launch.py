"""Running the workflow in this process, which spares a second start of Python and a second plan."""

import io
import logging
from collections.abc import Sequence
from contextlib import chdir, redirect_stderr, suppress
from pathlib import Path

from perfstudy.campaign import exits, graph
from perfstudy.campaign.driver import Campaign
from perfstudy.campaign.graph import Graph
from perfstudy.plan.work import PlannedAttempt
from perfstudy.spec.errors import InputError
from perfstudy.spec.lookup import bundled


def drive(campaign: Campaign, snakemake_arguments: Sequence[str]) -> int:
    """Returns the exit code."""
    succeeded = True
    with suppress(KeyboardInterrupt):
        if not snakemake_arguments:  # which may ask for a dry run, so they leave the start to the Snakefile
            campaign.start()
        for parts in graph.grouped(campaign.parts):
            has_work = not campaign.started or any(campaign.jobs[part.name] for part in parts)
            if has_work and not campaign.interrupts.received:
                succeeded &= _snakemake(campaign, Graph(campaign, parts), snakemake_arguments)
    if campaign.started:
        return campaign.finish()
    return exits.PASSED if succeeded else exits.NOT_PASSED


def _snakemake(campaign: Campaign, steps: Graph, extra: Sequence[str]) -> bool:
    from snakemake import cli
    from snakemake.logging import logger

    kind = steps.scheduler.kind if steps.scheduler else "local"
    profile = bundled() / "profiles" / {"torque": "pbs"}.get(kind, kind)
    own = ["--snakefile", bundled() / "Snakefile", "--profile", profile, "--directory", steps.workdir]
    with redirect_stderr(io.StringIO()) as words:  # it announces the profile
        try:
            parser, arguments = cli.parse_args([*extra, *map(str, own)])
        except SystemExit as end:
            if not end.code:
                raise
            raise InputError(words.getvalue().splitlines()[-1]) from None
    listener = _Listener(campaign, steps, verbose=arguments.verbose)
    graph.handed_over.append(steps)
    logger.addFilter(listener)
    try:
        with chdir(Path.cwd()):
            return bool(cli.args_to_api(arguments, parser))
    finally:
        logger.removeFilter(listener)


class _Listener(logging.Filter):
    """Turns Snakemake's log into our progress. A step's failure is told from its record."""

    def __init__(self, campaign: Campaign, steps: Graph, verbose: bool) -> None:
        super().__init__()
        self._campaign, self._steps, self._verbose = campaign, steps, verbose
        self._running: dict[int, list[PlannedAttempt]] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        entry = vars(record)
        event, progress = str(entry.get("event")), self._campaign.progress
        if event == "job_info" and entry["output"] and self._campaign.started:
            jobs = self._running[entry["jobid"]] = self._steps.jobs_of(self._steps.turns[entry["output"][0]])
            if jobs and entry["local"]:
                progress.started(jobs[0])
        elif event == "job_finished":
            progress.ended(self._running.pop(entry["job_id"], ()))
        elif event == "job_error":
            progress.ended(jobs := self._running.pop(entry["jobid"], []))
            if jobs and not jobs[0].record.exists() and not self._campaign.interrupts.received:
                progress.tell(f"{jobs[0].label} did not start. For the cause, add `-- --verbose`.")
        return self._verbose or not self._campaign.started or _is_a_fault_of_its_own(record)


def _is_a_fault_of_its_own(record: logging.LogRecord) -> bool:
    about_jobs = ("CalledProcessError", "job execution failed", "did not complete successfully")
    is_error = record.levelno >= logging.ERROR and str(getattr(record, "event", "")) != "job_error"
    return is_error and not any(sign in str(record.msg) for sign in about_jobs)
