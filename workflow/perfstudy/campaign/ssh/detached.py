"""The driver that goes on without the connection. Its folder tells the next connection how it stands."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from perfstudy.campaign import exits, process
from perfstudy.campaign.ssh import inbox
from perfstudy.campaign.ssh.channel import Order
from perfstudy.spec.request import Request
from perfstudy.store import files, lock

ORDER, LOG, EXIT, COLLECTED = "order.json", "log", "exit", "collected"
READY = "the driver has its folder"


def folder_of(results: str, study: str, machine: str) -> Path:
    return Path(results, "store", machine, "campaigns", study)


def order_in(folder: Path) -> Order | None:
    with suppress(OSError, ValueError):
        return Order.model_validate_json((folder / ORDER).read_bytes())
    return None


def is_alive(folder: Path) -> bool:
    """This asks a lock, since the next login may land on another node."""
    return lock.driven_study(folder) is not None


def exit_code(folder: Path) -> int | None:
    with suppress(OSError, ValueError):
        return int((folder / EXIT).read_text())
    return None


def _drive(order: Order, results: str, own: lock.Lock) -> int:
    from perfstudy.campaign import driver, progress
    from perfstudy.campaign.campaign import Campaign

    asked = (order.settings, order.only, order.rerun, order.builds_only, order.refetch)
    campaign = Campaign.of_run(
        Request(str(inbox.ROOT / order.study), [order.machine], Path(results), *asked), progress.Lines(), True
    )
    campaign.interrupts.arm()
    campaign.interrupts.watch(lambda: own.asked_to_stop)
    return driver.drive(campaign)


def main(results: str, study: str, machine: str) -> None:
    """The order comes on the standard input. The agent waits until we let go of its pipes."""
    order, folder = Order.model_validate_json(sys.stdin.read()), folder_of(results, study, machine).absolute()
    with exits.on_errors():
        own = lock.Lock(folder, study)
        for name in (EXIT, COLLECTED):
            (folder / name).unlink(missing_ok=True)
        with (folder / LOG).open("w") as log, Path(os.devnull).open() as nothing:
            files.write(folder / ORDER, order.model_dump_json(), private=True)
            print(READY, flush=True)
            for descriptor, file in enumerate((nothing, log, log)):
                os.dup2(file.fileno(), descriptor)
    try:
        with exits.on_errors():
            sys.exit(_drive(order, results, own))
    except SystemExit as end:
        sys.stdout.flush()
        files.write(folder / EXIT, str(end.code))


if __name__ == "__main__":
    process.prepare()
    main(*sys.argv[1:])
