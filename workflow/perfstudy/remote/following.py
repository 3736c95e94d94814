"""`perfstudy run` on the machines that ssh leads to: starts their drivers, and follows them to the end."""

import threading
from collections.abc import Sequence

from perfstudy import exits
from perfstudy.remote.client import Relay, Remote
from perfstudy.remote.hosts import Hosts
from perfstudy.remote.install import Trouble
from perfstudy.remote.shipment import Shipment
from perfstudy.results.judge import Judge
from perfstudy.sharing.packer import Parcel
from perfstudy.spec.request import Request
from perfstudy.store.layout import Store
from perfstudy.store.ownership import OutputFolder
from perfstudy.store.paths import share_with_group
from perfstudy.store.project import Project


class Following(Hosts):
    def __init__(self, request: Request, shipments: Sequence[Shipment], relay: Relay, judge: Judge) -> None:
        """Fetch and pack, and note in each machine's manifest what is asked of it. Nothing is sent yet."""
        self._request, self._relay, self._judge = request, relay, judge
        results = request.results_folder
        share_with_group(results)
        OutputFolder(results / shipments[0].study.name).claim()
        self._project = Project.of(results)
        self._shipments = {Remote.of(request, self._project, each, relay): each for each in shipments}
        fingerprints = {remote: each.parcel.fingerprint for remote, each in self._shipments.items()}
        for remote, shipment in self._shipments.items():
            remote.expect(shipment.blank_manifest(), fingerprints[remote])
            shipment.save()
        super().__init__([*self._shipments])
        self._states: dict[Remote, str] = {}
        self._may_work = threading.Event()  # a timed run on this computer has it to itself

    def start(self) -> None:
        """Start every driver, and from then on show their progress."""
        self.log_in()
        self.each(self._launch)
        self.begin(self._see_through)

    def finish(self) -> None:
        """Wait for every driver, and bring back its results."""
        self._may_work.set()
        self.wait()
        # While one machine is still at a --rerun, the same command must not repeat the others'.
        if not any(remote.has_started and remote.trouble for remote in self.remotes):
            self.each(lambda remote: remote.ask("collected"))

    def stop(self, cancels: bool) -> None:
        """Stop following. If it `cancels`, also stop the drivers and bring back what they have finished."""
        for remote in self.remotes:
            remote.is_let_go = True
        self._may_work.set()
        self.let_go()
        started = [remote for remote in self.remotes if remote.has_started and not remote.trouble]
        anew = [Remote.of(self._request, self._project, self._shipments[r], self._relay) for r in started]
        if cancels:
            self.each(self._cancel, among=anew)
        for earlier, remote in zip(started, anew, strict=True):
            earlier.new_runs += remote.new_runs
            if remote.trouble or remote.code or not cancels:
                remote.tell(f"it goes on. `perfstudy cancel {self._request.as_typed}` stops it.")

    def _cancel(self, remote: Remote) -> None:
        self.attach(remote)
        remote.cancel()
        remote.bring_back(self._judge)

    def _launch(self, remote: Remote) -> None:
        shipment = self._shipments[remote]
        self.attach(remote)
        remote.tell(remote.send(shipment.parcel))
        remote.restore()
        remote.warn_of_unset(shipment.shell_variables())
        self._states[remote] = self._start(remote, shipment.parcel, self._request.rerun)

    def _start(self, remote: Remote, parcel: Parcel, rerun: Sequence[str]) -> str:
        state = remote.start(parcel, rerun)
        remote.tell(
            {
                "started": "started. It goes on if you close this terminal; Ctrl-C cancels it.",
                "attached": "re-attached.",
                "behind": "an earlier state of the study is still running. This one starts when that has "
                f"ended, or after `perfstudy cancel {self._request.as_typed}` in another terminal.",
            }[state]
        )
        return state

    def _see_through(self, remote: Remote) -> None:
        shipment = self._shipments[remote]
        self._follow(remote, shipment.parcel, self._states[remote], self._request.rerun)
        if remote.code == exits.NOT_PASSED and (parcel := shipment.parcel_with(self._failed_sources(remote))):
            remote.tell(remote.send(parcel))
            self._follow(remote, parcel, self._start(remote, parcel, ()), ())

    def _follow(self, remote: Remote, parcel: Parcel, state: str, rerun: Sequence[str]) -> None:
        ending = remote.follow()
        while state == "behind":
            remote.send(parcel)  # it may have been removed as unused meanwhile
            state, ending = self._start(remote, parcel, rerun), remote.follow()
        self._may_work.wait()
        remote.bring_back(self._judge)
        if not rerun:
            remote.ask("collected")
        if ending is None:
            raise Trouble("its driver was killed. Its jobs go on, and the same command finds them.")
        remote.ending, remote.code = ending, ending.code

    def _failed_sources(self, remote: Remote) -> set[str]:
        """Return the sources that could not be fetched there, as happens without internet."""
        stored, store = remote.stored(), Store(self._request.results_folder, remote.name)
        if not stored:
            return set()
        attempts = (store.standing("sources", digest) for digest in stored.dependencies)
        records = (attempt.record for attempt in attempts if attempt)
        return {record["source"] for record in records if record.ending in ("failed", "timeout")}
