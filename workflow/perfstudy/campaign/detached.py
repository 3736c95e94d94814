"""The driver that an agent starts for a laptop. It goes on without the connection."""

import os
import sys
from pathlib import Path

from perfstudy import exits, process
from perfstudy.remote import inbox
from perfstudy.remote.orders import READY, DriverFolder, Ending, Order
from perfstudy.spec.load import Study
from perfstudy.spec.request import Request
from perfstudy.store import files, lock


def _drive(order: Order, results: Path, folder: DriverFolder, own: lock.Lock) -> Ending:
    from perfstudy.campaign import driver, ending, planning
    from perfstudy.campaign.progress import Records

    asked = (order.settings, order.only, order.rerun, order.builds_only, order.refetch)
    request = Request(str(inbox.ROOT / order.study), [order.machine], results, *asked)
    study = Study(request.study, request.settings)
    with folder.progress.open("a") as file:
        progress = Records(file)
        planned = planning.for_running(request, study, request.machines_here(study), progress.tell)
        with driver.driven(planned, progress, lambda each: each.watch(lambda: own.asked_to_stop)) as campaign:
            standing = campaign.settle(runs_were_wanted=not request.builds_only)
    if standing.error:
        raise standing.error
    return Ending(
        code=ending.exit_code(request, standing),
        had_work=any(share.had_work for share in standing.shares),
        remarks=[remark for share in standing.shares for remark in share.remarks],
    )


def main(results: str, study: str, machine: str) -> None:
    """The order comes on the standard input. The agent waits until we let go of its pipes."""
    order = Order.model_validate_json(sys.stdin.read())
    folder = DriverFolder.of(Path(results).absolute(), study, machine)
    with exits.on_errors():
        own = lock.Lock(folder.path, study)
        for file in (folder.ending_file, folder.collected):
            file.unlink(missing_ok=True)
        folder.progress.write_bytes(b"")
        with folder.log.open("w") as log, Path(os.devnull).open() as nothing:
            files.write(folder.order_file, order.model_dump_json(), private=True)
            print(READY, flush=True)
            for descriptor, stream in enumerate((nothing, log, log)):
                os.dup2(stream.fileno(), descriptor)
    try:
        with exits.on_errors():
            ending = _drive(order, Path(results), folder, own)
    except SystemExit as end:
        ending = Ending.model_validate({"code": end.code})
    files.write(folder.ending_file, ending.model_dump_json())


if __name__ == "__main__":
    process.prepare()
    main(*sys.argv[1:])
