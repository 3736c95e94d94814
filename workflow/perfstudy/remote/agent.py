"""Answers a laptop for as long as its session lasts. It runs in the machine's `ssh.folder`."""

import io
import json
import os
import select
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from perfstudy import exits, process
from perfstudy.batch import live
from perfstudy.remote import inbox, places
from perfstudy.remote.channel import Channel, ForTheRelay, Lost
from perfstudy.remote.orders import READY, DriverFolder, Order
from perfstudy.remote.places import Visitor
from perfstudy.results import transfer
from perfstudy.results.collect import collect
from perfstudy.spec import parcel
from perfstudy.spec.errors import InputError
from perfstudy.store import archive, lock, manifest, restoring
from perfstudy.store.endings import tail
from perfstudy.store.layout import Store

_TICK, _LONGEST_SILENCE = 0.25, 10  # seconds; an answer shows whether the laptop is still there
_LONGEST_STOP = 120
_DRIVER = "perfstudy.campaign.detached"  # a program, which this package starts and never imports
_ALL_DRIVERS = str(DriverFolder.of(Path("results*"), "*", "*").path)
_MOST_NEWS = 1 << 20  # bytes


class Agent:
    """Each public method is a request."""

    def __init__(self, channel: Channel, visitor: Visitor) -> None:
        self._channel, self._study, self._machine = channel, visitor.study, visitor.machine
        results = places.results_of(visitor)
        self._names = (str(results), visitor.study, visitor.machine)
        self._results = results.absolute()
        self._driver = DriverFolder.of(results, visitor.study, visitor.machine)
        self._manifest = manifest.path_of(self._results, visitor.study, visitor.machine)

    def has_run(self) -> bool:
        return self._driver.path.exists() or self._manifest.exists()

    def lacking(self, held: restoring.Held) -> list[str]:
        return restoring.lacking(Store(self._results, self._machine), held)

    def restore(self) -> None:
        with tempfile.TemporaryDirectory(dir=places.OWN) as scratch:
            self._channel.receive_file(Path(scratch, "runs"))
            restoring.add(self._results, self._machine, Path(scratch, "runs"))

    def receive(self, names: list[str]) -> None:
        inbox.receive(self._channel, names)

    def unset(self, variables: list[str]) -> list[str]:
        return [name for name in variables if name not in os.environ]

    def command(self, name: str, study: str, words: list[str]) -> tuple[int, str, str]:
        return self._perfstudy([name, str(inbox.ROOT / study), *words])

    def _perfstudy(self, words: list[str]) -> tuple[int, str, str]:
        command = [sys.executable, "-P", "-m", "perfstudy", *words, f"--results={self._results}"]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace")
        return done.returncode, done.stdout, done.stderr

    def start(self, order: dict[str, Any]) -> str:
        """Return "started", "attached" to the same order, or "behind" another one."""
        wanted, last = Order.model_validate(order), self._driver.order()
        is_same = last is not None and last.is_like(wanted)
        if self._driver.is_alive():
            return "attached" if is_same else "behind"
        # One that ended while the laptop was away must not be repeated: it may be a --rerun.
        ending = self._driver.ending()
        has_ended = ending is not None and ending.code in (exits.PASSED, exits.NOT_PASSED)
        if is_same and has_ended and not self._driver.collected.exists():
            return "attached"
        driver = subprocess.Popen(
            [sys.executable, "-P", "-u", "-m", _DRIVER, *self._names],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        assert driver.stdin and driver.stdout
        with driver.stdin:
            driver.stdin.write(wanted.model_dump_json().encode())
        complaint = driver.stdout.read().decode(errors="replace").strip()
        if not complaint.endswith(READY):
            raise InputError(complaint.rpartition("\n")[2] or "the driver did not start.")
        orders = (DriverFolder(path).order() for path in Path().glob(_ALL_DRIVERS))
        inbox.remove_unused({name for each in orders if each for name in each.snapshots})
        return "started"

    def news(self, offset: int) -> dict[str, Any]:
        """Wait for more of the driver's progress. After the last come its other output and its ending."""
        deadline = time.monotonic() + _LONGEST_SILENCE
        while True:
            is_alive, lines = self._driver.is_alive(), []
            with suppress(FileNotFoundError), self._driver.progress.open("rb") as file:
                file.seek(offset)
                lines = [line for line in file.readlines(_MOST_NEWS) if line.endswith(b"\n")]
            if lines or not is_alive or time.monotonic() > deadline or _is_let_go(_TICK):
                break
        news: dict[str, Any] = {
            "offset": offset + sum(map(len, lines)),
            "is_over": not lines and not is_alive,
        }
        if not news["is_over"]:
            return news | {"events": [*map(json.loads, lines)]}
        ending = self._driver.ending()
        return news | {
            "events": tail(self._driver.log, 40),
            "ending": ending.model_dump() if ending else None,
        }

    def export(self, known: dict[str, str]) -> dict[str, Any] | None:
        """Send the results, without the runs that started at the times that `known` gives for them."""
        self._channel.send(has_results := self._manifest.exists())
        if not has_results:
            return None
        results = collect(self._manifest.parent, [found := manifest.read(self._manifest)])
        new = (
            run
            for run in transfer.ended(results)
            if run.outcome.attempt and known.get(run.digest) != run.outcome.attempt.record["started"]
        )
        with tempfile.TemporaryDirectory(dir=self._results) as scratch:
            archive.write(Path(scratch, "export"), *transfer.contents_of(results, new, raw=False))
            self._channel.send_file(Path(scratch, "export"))
        return {
            "fingerprint": parcel.index_of(Path(found.study_file)).fingerprint,
            "pending": {run.digest: run.outcome.reason for run in results.runs if run.status == "pending"},
        }

    def collected(self) -> None:
        if not self._driver.is_alive():
            self._driver.collected.touch()

    def live(self) -> dict[str, Any]:
        found = live.of_study(self._results / "store" / self._machine, self._study)
        found.is_driven |= self._driver.is_alive()
        return found.model_dump()

    def cancel(self) -> tuple[int, str, str]:
        """The driver may still be planning, before it has the lock that `perfstudy cancel` looks for."""
        was_alive, deadline = self._driver.is_alive(), time.monotonic() + _LONGEST_STOP
        if was_alive:
            lock.ask_to_stop(self._driver.path)
        while self._driver.is_alive() and time.monotonic() < deadline:
            time.sleep(_TICK)
        code, out, errors = exits.PASSED, "", ""
        if self._manifest.exists():
            code, out, errors = self._perfstudy(["cancel", self._study, f"--machine={self._machine}"])
        if not code and (was_alive or not out):
            out = f"Nothing of {self._study} is running{' any more' if was_alive else ''}."
        return code, out, errors


def _is_let_go(seconds: float) -> bool:
    """Wait. A laptop sends nothing while it awaits an answer, so input now is the end of input."""
    return bool(select.select([sys.stdin], [], [], seconds)[0])


def main() -> None:
    channel = Channel(sys.stdin.buffer, io.BufferedWriter(ForTheRelay(os.dup(1))))
    os.dup2(2, 1)  # whatever a library prints stays out of the channel
    with suppress(Lost), exits.on_errors():
        channel.send({})
        _, greeting = channel.receive()
        agent = Agent(channel, Visitor.model_validate(greeting["visitor"]))
        channel.send(agent.has_run())
        while True:
            request, values = channel.receive()
            channel.send(getattr(agent, request)(**values))


if __name__ == "__main__":
    process.prepare()
    main()
