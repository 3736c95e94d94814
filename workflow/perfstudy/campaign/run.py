"""`perfstudy run`: a campaign on all the machines that are meant, this host's and those that ssh leads to."""

from collections.abc import Sequence

from perfstudy.campaign import adopting, driver, ending, planning
from perfstudy.campaign.progress import Lines
from perfstudy.campaign.reporter import Reporter
from perfstudy.spec.load import Study
from perfstudy.spec.request import Request


def run_everywhere(request: Request, progress: Lines) -> int:
    """Return the exit code."""
    study = Study(request.study, request.settings)
    if study.adopts:
        return adopting.run(request, study, progress.tell)
    here, remote = request.split(study)
    if remote:
        from perfstudy.campaign import through_ssh  # most studies need none of its imports

        return ending.conclude(
            request, through_ssh.run(request, study, here, remote, progress), progress.tell
        )
    planned = planning.for_running(request, study, request.machines_here(study), progress.tell)
    with (
        Reporter(planned) as reporter,
        driver.driven(planned, progress, before_runs=reporter.await_idle) as campaign,
    ):
        return ending.conclude(
            request, campaign.settle(not request.builds_only), progress.tell, reporter.writing
        )


def run_with_flags(request: Request, arguments: Sequence[str]) -> int:
    """Leave the campaign to plain `snakemake`."""
    study = Study(request.study, request.settings)
    planned = planning.for_running(request, study, request.machines_here(study), print)
    return driver.through_snakemake(planned, arguments)
