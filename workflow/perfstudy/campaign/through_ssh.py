"""A campaign with machines that ssh leads to. They work side by side with each other and with this host."""

import signal
from collections.abc import Sequence
from contextlib import suppress

from perfstudy import exits
from perfstudy.campaign import driver, planning
from perfstudy.campaign.ending import Share, Standing
from perfstudy.campaign.interrupts import Interrupts
from perfstudy.campaign.progress import Lines
from perfstudy.campaign.view import View
from perfstudy.formatting import listing
from perfstudy.remote.client import Remote
from perfstudy.remote.following import Following
from perfstudy.remote.shipment import shipments
from perfstudy.results.loading import manifests_of
from perfstudy.spec.cores import is_linux
from perfstudy.spec.load import Study
from perfstudy.spec.request import Request


def run(
    request: Request, study: Study, here: Sequence[str], there: Sequence[str], progress: Lines
) -> Standing:
    """Bad input is refused before anything is fetched or sent."""
    to_send = shipments(request, there, progress.tell, may_fetch=True)
    for shipment in to_send:
        shipment.refuse_to_run()
    if not request.machines and not is_linux() and (left_out := study.here()):
        progress.tell(f"Leaving out {listing(left_out)}: steps run only on Linux.")
    planned = planning.for_running(request, study, here, progress.tell)
    with Following(request, to_send, progress.relay, planned.view.judge) as following:
        with driver.driven(planned, progress, lambda _: following.start()) as campaign:
            local, interrupts = campaign.settle(not request.builds_only), campaign.interrupts
        if not interrupts.received or interrupts.was_asked:  # `cancel` sees to the other machines itself
            interrupts = _wait_for(following)
        progress.end()
        if interrupts.received:
            following.stop(interrupts.cancels_jobs)
    was_cancelled_there = any(remote.code == exits.INTERRUPTED for remote in following.remotes)
    is_interrupted = local.is_interrupted or bool(interrupts.received) or was_cancelled_there
    folder = planned.planning.folder
    results = View(folder, planned.view.judge).results(manifests_of(folder, request))
    current = {found.machine for found in results.manifests if found.sent and found.sent.is_current}
    shares = [
        *local.shares,
        *(_share_of(each, each.name in current, is_interrupted) for each in following.remotes),
    ]
    return Standing(results if results.runs else None, shares, is_interrupted, local.error)


def _wait_for(following: Following) -> Interrupts:
    interrupts = Interrupts()
    with suppress(KeyboardInterrupt):
        interrupts.arm()
        following.finish()
    interrupts.await_local_steps()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a further Ctrl-C may cut the cancel short
    return interrupts


def _share_of(remote: Remote, is_current: bool, is_interrupted: bool) -> Share:
    remarks = [f"{remote.name}: {remark}" for remark in remote.ending.remarks] if remote.ending else []
    if remote.trouble and not is_interrupted:
        remarks.append(f"Not finished on {remote.name}; the cause is above.")
        is_current = False
    had_work = remote.ending is None or remote.ending.had_work
    return Share(remote.name, had_work, bool(remote.new_runs), is_current, remote.code, remarks)
