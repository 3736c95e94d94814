"""One machine that ssh leads to, as the laptop sees it."""

import re
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from perfstudy import exits
from perfstudy.batch.live import Live
from perfstudy.formatting import counted, printable, size
from perfstudy.plan.manifests import stored_manifest
from perfstudy.remote.channel import Lost
from perfstudy.remote.install import Installer, Trouble
from perfstudy.remote.orders import Ending, Order
from perfstudy.remote.places import Visitor
from perfstudy.remote.session import Process, Session
from perfstudy.remote.shipment import Shipment
from perfstudy.results import transfer
from perfstudy.results.collect import collect
from perfstudy.results.judge import Judge
from perfstudy.results.loading import as_judged_now
from perfstudy.results.outcomes import RunResult
from perfstudy.sharing.packer import Parcel
from perfstudy.spec.errors import shown
from perfstudy.spec.machine import Ssh
from perfstudy.spec.request import Request
from perfstudy.store import manifest, merge, restoring, ways
from perfstudy.store.layout import Store
from perfstudy.store.manifest import Manifest, Sent
from perfstudy.store.ownership import OutputFolder
from perfstudy.store.project import Project

# Shows a machine's news, or the end of one of its steps.
Relay = Callable[[str, str | Mapping[str, Any]], None]
_WHOLE = ("passed", "wrong", "failed", "timeout")  # a run of another status may lack a file here


class Remote:
    def __init__(
        self, request: Request, project: Project, study: str, name: str, ssh: Ssh, relay: Relay, text: str
    ) -> None:
        """`text` is the study's, without what is private."""
        self.request, self.study, self.name, self.ssh, self._relay = request, study, name, ssh, relay
        self.code = exits.PASSED
        self.trouble = ""  # once it has one, nothing more is asked of it
        self.has_started = False  # whether a driver may be at work there for us
        self.new_runs = 0
        self.ending: Ending | None = None  # of the driver that it has followed to the end
        self.is_let_go = False  # from then on it says nothing, and has no trouble
        self._agent: Process | None = None
        self._originals: Mapping[str, Path] = {}
        self._visitor = self._introduction(project, text)

    @classmethod
    def of(cls, request: Request, project: Project, shipment: Shipment, relay: Relay) -> "Remote":
        study = shipment.study
        return cls(request, project, study.name, shipment.machine, shipment.ssh, relay, study.public_text)

    def _introduction(self, project: Project, study_text: str) -> Visitor:
        results, earlier = self.request.results_folder, self.stored()
        if earlier and earlier.sent:
            texts = [earlier.study_text, study_text]
        elif results.parent == Path.cwd():  # the results may have been deleted
            texts = [study_text]
        else:
            texts = []
        return Visitor(
            project=project,
            study=self.study,
            machine=self.name,
            wanted="results" if results.name == "results" else f"results-{results.name}",
            study_texts=texts,
            will_run=False,
        )

    def tell(self, line: str) -> None:
        if line.strip() and not self.is_let_go:
            self._relay(self.name, self.in_our_terms(line))

    def in_our_terms(self, text: str) -> str:
        """Put the user's own paths in place of those of their copies."""
        if "/inputs/" not in text:
            return printable(text)
        for copy, original in self._originals.items():
            pattern = rf"(/\S*/)?\.perfstudy-\d+/inputs/{re.escape(copy)}"
            text = re.sub(pattern, shown(original).replace("\\", r"\\"), text)
        return printable(text)

    def attach(self, session: Session, if_used: bool = False) -> bool:
        """Start the agent. With `if_used`, return False where this study has never been started."""

        def opened(process: Process) -> None:
            self._agent = process
            if self.is_let_go:
                process.abandon()

        installer = Installer(session, self.ssh, self.tell, opened)
        if not installer.start_agent(only_if=f"store/{self.name}" if if_used else ""):
            return False
        has_run = self.ask("greet", visitor=self._visitor.model_dump())
        return has_run or not if_used

    def let_go(self, patience: float) -> None:
        """End the agent. It may be about to start a driver, so wait for it."""
        self.is_let_go = True
        if self._agent:
            self._agent.abandon()
            if self.has_started:
                self._agent.wait(patience)

    def send(self, parcel: Parcel) -> str:
        """Send what the machine lacks, and say how much that was."""
        self._originals = parcel.originals
        with self._asking("receive", names=[*parcel.snapshots]) as agent:
            missing = {name: parcel.snapshots[name] for name in agent.receive()}
            agent.send({name: snapshot.model_dump() for name, snapshot in missing.items()})
            by_checksum = {
                file.sha256: (parcel.contents[f"{folder}/{name}"], file.size)
                for folder, snapshot in missing.items()
                for name, file in snapshot.files.items()
            }
            lacking = [by_checksum[sha256] for sha256 in agent.receive()] if missing else []
            for content, _ in lacking:
                agent.send_file(content)
            agent.receive()
        amount = size(sum(length for _, length in lacking))
        return f"sent {counted(len(lacking), 'file')} ({amount})." if lacking else ""

    def warn_of_unset(self, variables: Sequence[str]) -> None:
        for name in self.ask("unset", variables=variables):
            self.tell(f"Warning: the study expands ${name}, which is set only here. Set it in `ssh.setup`.")

    def command(self, name: str, parcel: Parcel, *options: str) -> tuple[int, str, str]:
        """Run `perfstudy NAME` there, on this parcel."""
        self.send(parcel)
        words = [f"--machine={parcel.machines[self.name]}", *options]
        words += [f"--set={text}" for text in self.request.settings]
        words += [f"--only={text}" for text in self.request.only]
        code, out, errors = self.ask("command", name=name, study=parcel.study, words=words)
        return code, self.in_our_terms(out), self.in_our_terms(errors)

    def start(self, parcel: Parcel, rerun: Sequence[str]) -> str:
        request = self.request
        order = Order(
            study=parcel.study,
            machine=parcel.machines[self.name],
            settings=[*request.settings],
            only=[*request.only],
            rerun=[*rerun],
            builds_only=request.builds_only,
            refetch=request.refetch,
            fingerprint=parcel.fingerprint,
            snapshots=[*parcel.snapshots],
        )
        self.has_started = True
        ways.remember(self._visitor.project, self.study, self.name, self.ssh)
        return str(self.ask("start", order=order.model_dump()))

    def follow(self) -> Ending | None:
        """Show the driver's progress until it ends. Return None if it was killed."""
        news: dict[str, Any] = {"offset": 0, "is_over": False}
        while not news["is_over"]:
            news = self.ask("news", offset=news["offset"])
            for event in news["events"]:
                if isinstance(event, str):
                    self.tell(event)
                else:
                    texts = {key: self.in_our_terms(v) for key, v in event.items() if isinstance(v, str)}
                    self._relay(self.name, event | texts)
        return Ending.model_validate(news["ending"]) if news["ending"] else None

    def cancel(self) -> None:
        self.code, out, errors = self.ask("cancel")
        for line in (out + errors).splitlines():
            self.tell(line)

    def live(self) -> Live:
        return Live.model_validate(self.ask("live"))

    def stored(self) -> Manifest | None:
        return stored_manifest(self.request.results_folder, self.study, self.name)

    def expect(self, blank: Manifest, fingerprint: str) -> None:
        """Note what was asked for. Until that is back, every report says that these results are older."""
        self._visitor.project.save(self.request.results_folder)
        self._visitor = self._visitor.model_copy(update={"will_run": True})
        earlier = self.stored() or blank
        sent = earlier.sent or Sent()
        is_current = sent.is_current and sent.fingerprint == fingerprint
        ours = {"study_file": blank.study_file, "machine_file": blank.machine_file, "imported": True}
        sent = sent.model_copy(update={"fingerprint": fingerprint, "is_current": is_current})
        manifest.write(self.request.results_folder, earlier.model_copy(update={**ours, "sent": sent}))

    def restore(self) -> None:
        """Give back the runs that the machine has lost, so that it does not repeat them."""
        store = Store(self.request.results_folder, self.name)
        if lacking := self.ask("lacking", held=restoring.held(store)):
            with tempfile.TemporaryDirectory(prefix="perfstudy-") as scratch:
                restoring.pack(store, lacking, Path(scratch, "runs"))
                with self._asking("restore") as agent:
                    agent.send_file(Path(scratch, "runs"))
                    agent.receive()
            self.tell(f"sent {counted(len(lacking), 'finished run')} that it lacked.")

    def bring_back(self, judge: Judge | None = None) -> None:
        results, earlier = self.request.results_folder, self.stored()
        runs: Sequence[RunResult] = ()
        if earlier:
            runs = collect(results / self.study, [as_judged_now(earlier, self.request)], judge=judge).runs
        whole = ((run.digest, run.outcome.attempt) for run in runs if run.status in _WHOLE)
        known = {digest: attempt.record["started"] for digest, attempt in whole if attempt}
        OutputFolder(results / self.study).claim()
        with tempfile.TemporaryDirectory(prefix=".perfstudy-", dir=results) as scratch:
            with self._asking("export", known=known) as agent:
                if agent.receive():
                    agent.receive_file(Path(scratch, "export"))
                state = agent.receive()
            if state is None:
                return
            wanted = earlier.sent.fingerprint if earlier and earlier.sent else state["fingerprint"]
            is_current = state["fingerprint"] == wanted
            sent = Sent(fingerprint=wanted, is_current=is_current, pending=state["pending"])
            ours = {name: getattr(earlier, name, "") for name in ("study_file", "machine_file")}
            with transfer.staged(Path(scratch, "export"), results) as (folder, (theirs,)):
                theirs = theirs.model_copy(update={**ours, "sent": sent, "imported": True})
                self.new_runs += merge.follow(results, folder, theirs)

    def ask(self, request: str, **values: object) -> Any:
        with self._asking(request, **values) as agent:
            return agent.receive()

    @contextmanager
    def _asking(self, request: str, **values: object) -> Iterator[Process]:
        assert self._agent
        try:
            self._agent.send([request, values])
            yield self._agent
        except Lost:
            if self.is_let_go:
                raise
            code, words = self._agent.wait(2), self._agent.last_words()
            if code is not None:
                raise Trouble(f"{words or 'perfstudy ended there'}.", exits.BAD_INPUT) from None
            message = f"the connection was lost ({words})." if words else "the connection was lost."
            if self.has_started:
                message += " The study goes on there, and the same command re-attaches."
            raise Trouble(message) from None
