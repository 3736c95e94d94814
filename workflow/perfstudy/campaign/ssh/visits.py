"""`plan`, `check`, `status` and `cancel` for the machines that ssh leads to."""

import sys
from collections.abc import Callable, Sequence
from contextlib import suppress

from perfstudy.batch.control import LiveJobs
from perfstudy.campaign.ssh.remote import Remote
from perfstudy.campaign.ssh.remotes import Remotes
from perfstudy.parcels.prefetch import Prefetcher
from perfstudy.parcels.sending import parcel_for
from perfstudy.parcels.survey import survey_of
from perfstudy.plan.repository import CommitLists
from perfstudy.spec.errors import InputError
from perfstudy.spec.load import Study
from perfstudy.spec.machine import Ssh
from perfstudy.spec.request import Request
from perfstudy.store.digests import Digests
from perfstudy.store.project import Project


def command_on(
    machines: Sequence[str], request: Request, name: str, *options: str
) -> tuple[dict[str, tuple[int, str]], int]:
    """Return the exit code and the output of each machine that answers, and the code of any trouble."""
    results = request.results_folder
    digests, commits = Digests(results), CommitLists(results)
    prefetcher, parcels = Prefetcher(results, print, may_fetch=False), {}
    answers: dict[str, tuple[int, str]] = {}
    for survey in (survey_of(request, machine, digests, commits) for machine in machines):
        ssh = survey.study.ssh_to(survey.reference)
        assert ssh
        names = (survey.study.name, survey.machine.name)
        remote = Remote(request, Project.of(results), *names, ssh, _to_stderr, survey.study.public_text)
        parcels[remote] = survey.reference, parcel_for(survey, digests, prefetcher)

    def ask(remote: Remote) -> None:
        remotes.attach(remote)
        machine, parcel = parcels[remote]
        code, out, errors = remote.command(name, parcel, *options)
        answers[machine] = code, out
        for line in errors.splitlines():
            remote.tell(line)

    with Remotes([*parcels]) as remotes:
        remotes.connect()
        remotes.each(ask)
    return {machine: answers[machine] for machine in machines if machine in answers}, remotes.code


def refresh(request: Request, study: str, ways: dict[str, Ssh]) -> tuple[dict[str, LiveJobs], int]:
    """Bring back what has ended. Return each machine's live jobs, and the exit code of any trouble."""
    live = {}

    def ask(remote: Remote) -> None:
        live[remote.name] = remote.live_jobs()
        remote.bring_back()

    return live, _visit(request, study, ways, ask, _to_stderr)


def cancel(request: Request, study: str, ways: dict[str, Ssh]) -> int:
    def ask(remote: Remote) -> None:
        remote.cancel()
        remote.bring_back()

    return _visit(request, study, ways, ask, lambda machine, line: print(f"{machine}: {line}", flush=True))


def _visit(
    request: Request,
    study: str,
    ways: dict[str, Ssh],
    ask: Callable[[Remote], None],
    tell: Callable[[str, str], None],
) -> int:
    def if_used(remote: Remote) -> None:
        if remotes.attach(remote, if_used=True):
            ask(remote)
        else:
            remote.tell(f"{study} has not been run there.")

    project, text = Project.of(request.results_folder), ""
    with suppress(InputError):  # a study that is gone or half edited can still be cancelled
        text = Study(request.study, request.settings).public_text
    with Remotes(
        [Remote(request, project, study, name, ssh, tell, text) for name, ssh in ways.items()]
    ) as remotes:
        remotes.connect()
        remotes.each(if_used)
    return remotes.code


def _to_stderr(machine: str, line: str) -> None:
    sys.stderr.write(f"{machine}: {line}\n")
