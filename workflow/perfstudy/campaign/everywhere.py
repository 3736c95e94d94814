"""Runs a study on all the machines that are meant: this host's, and those that ssh leads to."""

from perfstudy.campaign import driver
from perfstudy.campaign.campaign import Campaign
from perfstudy.campaign.progress import Lines
from perfstudy.spec.load import Study
from perfstudy.spec.request import Request


def run(request: Request, progress: Lines) -> int:
    here, remote = request.split(Study(request.study, request.settings))
    if not remote:
        return driver.drive(Campaign.of_run(request, progress))

    from perfstudy.campaign.ssh.driving import Driving

    return Driving(request, here, remote, progress).run()
