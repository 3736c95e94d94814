"""`plan`, `check`, `status` and `cancel` for the machines that ssh leads to."""

import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from perfstudy.batch.live import Live
from perfstudy.remote.client import Relay, Remote
from perfstudy.remote.hosts import Hosts
from perfstudy.remote.shipment import shipments
from perfstudy.spec.errors import InputError
from perfstudy.spec.load import Study
from perfstudy.spec.machine import Ssh
from perfstudy.spec.request import Request
from perfstudy.store.project import Project


def command_on(
    machines: Sequence[str], request: Request, name: str, *options: str
) -> tuple[dict[str, tuple[int, str]], int]:
    """Return the exit code and the output of each machine that answers, and the code of any trouble."""
    project, answers = Project.of(request.results_folder), dict[str, tuple[int, str]]()
    parcels = {
        Remote.of(request, project, each, _to_stderr): (each.reference, each.parcel)
        for each in shipments(request, machines, print, may_fetch=False)
    }

    def ask(remote: Remote) -> None:
        hosts.attach(remote)
        machine, parcel = parcels[remote]
        code, out, errors = remote.command(name, parcel, *options)
        answers[machine] = code, out
        for line in errors.splitlines():
            remote.tell(line)

    with Hosts([*parcels]) as hosts:
        hosts.log_in()
        hosts.each(ask)
    return {machine: answers[machine] for machine in machines if machine in answers}, hosts.code


def refresh(request: Request, study: str, ways: Mapping[str, Ssh]) -> tuple[dict[str, Live], int]:
    """Bring back what has ended. Return what each machine is doing, and the exit code of any trouble."""
    live = {}

    def ask(remote: Remote) -> None:
        live[remote.name] = remote.live()
        remote.bring_back()

    return live, _visit(request, study, ways, ask, _to_stderr)


def cancel(request: Request, study: str, ways: Mapping[str, Ssh], tell: Callable[[str], None]) -> int:
    def ask(remote: Remote) -> None:
        remote.cancel()
        remote.bring_back()

    return _visit(request, study, ways, ask, lambda machine, line: tell(f"{machine}: {line}"))


def _visit(
    request: Request, study: str, ways: Mapping[str, Ssh], ask: Callable[[Remote], None], relay: Relay
) -> int:
    def if_used(remote: Remote) -> None:
        if hosts.attach(remote, if_used=True):
            ask(remote)
        else:
            remote.tell(f"{study} has not been run there.")

    project, text = Project.of(request.results_folder), ""
    with suppress(InputError):  # a study that is gone or half edited can still be cancelled
        text = Study(request.study, request.settings).public_text
    remotes = [Remote(request, project, study, name, ssh, relay, text) for name, ssh in ways.items()]
    with Hosts(remotes) as hosts:
        hosts.log_in()
        hosts.each(if_used)
    return hosts.code


def _to_stderr(machine: str, line: object) -> None:
    sys.stderr.write(f"{machine}: {line}\n")
