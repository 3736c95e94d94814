"""One machine that ssh leads to, as the laptop sees it."""

import re
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from perfstudy.batch.control import LiveJobs
from perfstudy.campaign import exits
from perfstudy.campaign.ssh import detached, inbox
from perfstudy.campaign.ssh.channel import Lost, Order
from perfstudy.campaign.ssh.connection import Connection, Session
from perfstudy.campaign.ssh.install import Installer, Trouble
from perfstudy.formatting import counted, printable, size
from perfstudy.parcels.packing import Parcel
from perfstudy.results import transfer
from perfstudy.results.collect import collect
from perfstudy.results.loading import as_judged_now
from perfstudy.spec.errors import InputError, shown
from perfstudy.spec.machine import Ssh
from perfstudy.spec.request import Request
from perfstudy.store import layout, manifest, merge
from perfstudy.store.manifest import Manifest, Sent

_WHOLE = ("passed", "wrong", "failed", "timeout")  # a run of another status may lack a file here


class Remote:
    def __init__(self, request: Request, study: str, name: str, ssh: Ssh, tell: Callable[[str, str], None]):
        self.request, self.study, self.name, self.ssh, self._tell = request, study, name, ssh, tell
        self.code = exits.PASSED
        self.trouble = ""  # once it has one, nothing more is asked of it
        self.has_started = False  # whether a driver may be at work there for us
        self.new_runs = 0
        self._session: Session | None = None
        self._is_closed = False
        self._originals: Mapping[str, Path] = {}
        # Each results folder here has its own there, so that another --results measures afresh.
        folder = request.results_folder.name
        self._names = ("results" if folder == "results" else f"results-{folder}", study, name)
        self._manifest = manifest.path_of(request.results_folder, study, name)

    def tell(self, line: str) -> None:
        if line.strip() and not self._is_closed:
            self._tell(self.name, self.in_our_terms(line))

    def in_our_terms(self, text: str) -> str:
        """Put the user's own paths in place of those of their copies."""
        for copy, original in self._originals.items() if f"{inbox.ROOT}/" in text else ():
            text = re.sub(
                rf"(/\S*/)?{inbox.ROOT}/{re.escape(copy)}", shown(original).replace("\\", r"\\"), text
            )
        return printable(text)

    def attach(self, connection: Connection, if_used: bool = False) -> bool:
        """Start the agent. With `if_used`, return False where this study has never been started."""

        def opened(session: Session) -> None:
            self.close_session()
            self._session = session
            if self._is_closed:
                session.close()

        only_if = str(detached.folder_of(*self._names)) if if_used else ""
        return Installer(connection, self.ssh, self.tell, opened).start_agent(self._names, only_if)

    def close_session(self, for_good: bool = False) -> None:
        self._is_closed |= for_good
        if self._session:
            self._session.close()

    def send(self, parcel: Parcel) -> str:
        """Send what the machine lacks, and say how much that was."""
        self._originals = parcel.originals
        with self._asking("receive", names=[*parcel.snapshots]) as session:
            missing = {name: parcel.snapshots[name] for name in session.receive()}
            session.send({name: snapshot.model_dump() for name, snapshot in missing.items()})
            by_checksum = {
                file.sha256: (parcel.contents[f"{folder}/{name}"], file.size)
                for folder, snapshot in missing.items()
                for name, file in snapshot.files.items()
            }
            lacking = [by_checksum[sha256] for sha256 in (session.receive() if missing else ())]
            for content, _ in lacking:
                session.send_file(content)
            session.receive()
        return f"sent {counted(len(lacking), 'file')} ({size(sum(n for _, n in lacking))})." * bool(lacking)

    def warn_of_unset(self, variables: Sequence[str]) -> None:
        for name in self.ask("unset", variables=variables) if variables else ():
            self.tell(f"Warning: the study expands ${name}, which is set only here. Set it in `ssh.setup`.")

    def command(self, name: str, parcel: Parcel, *options: str) -> tuple[int, str, str]:
        """Run `perfstudy NAME` there, on this parcel."""
        self.send(parcel)
        words = [name, str(inbox.ROOT / parcel.study), f"--machine={parcel.machines[self.name]}", *options]
        words += [f"--set={text}" for text in self.request.settings]
        words += [f"--only={text}" for text in self.request.only]
        code, out, errors = self.ask("command", words=words)
        return code, self.in_our_terms(out), self.in_our_terms(errors)

    def start(self, parcel: Parcel, rerun: Sequence[str]) -> str:
        request = self.request
        order = Order(
            study=str(inbox.ROOT / parcel.study),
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
        if stored := self.stored():
            self._note(stored, ssh=self.ssh)
        return str(self.ask("start", order=order.model_dump()))

    def follow(self) -> int | None:
        """Show the driver's output until it ends. Return its exit code, or None if it was killed."""
        news: dict[str, Any] = {"offset": 0, "is_over": False}
        while not news["is_over"]:
            news = self.ask("news", offset=news["offset"])
            for line in news["lines"]:
                self.tell(line)
        return None if news["code"] is None else int(news["code"])

    def cancel(self) -> None:
        self.code, out, errors = self.ask("cancel")
        for line in (out + errors).splitlines():
            self.tell(line)

    def live_jobs(self) -> LiveJobs:
        return LiveJobs(**self.ask("live"))

    def stored(self) -> Manifest | None:
        with suppress(FileNotFoundError, InputError):  # a damaged one is about to be replaced
            return manifest.read(self._manifest)
        return None

    def expect(self, blank: Manifest, fingerprint: str) -> None:
        """Note what was asked for. Until that is back, every report says that these results are older."""
        earlier = self.stored() or blank
        sent = earlier.sent or Sent()
        is_back = sent.is_back and sent.fingerprint == fingerprint
        ours = {"study_file": blank.study_file, "machine_file": blank.machine_file, "imported": True}
        self._note(earlier.model_copy(update=ours), fingerprint=fingerprint, is_back=is_back)

    def _note(self, found: Manifest, **sent: object) -> None:
        layout.create(self.request.results_folder)
        noted = found.model_copy(update={"sent": (found.sent or Sent()).model_copy(update=sent)})
        manifest.write(self.request.results_folder, noted)

    def bring_back(self) -> None:
        results, earlier = self.request.results_folder, self.stored()
        runs = collect(results / self.study, [as_judged_now(earlier, self.request)]).runs if earlier else ()
        whole = ((run.digest, run.outcome.attempt) for run in runs if run.status in _WHOLE)
        known = {digest: attempt.record["started"] for digest, attempt in whole if attempt}
        layout.create(results)
        with tempfile.TemporaryDirectory(prefix=".perfstudy-", dir=results) as scratch:
            with self._asking("export", known=known) as session:
                if session.receive():
                    session.receive_file(Path(scratch, "export"))
                state = session.receive()
            if state is None:
                return
            wanted = earlier.sent.fingerprint if earlier and earlier.sent else state["fingerprint"]
            sent = Sent(
                ssh=self.ssh,
                fingerprint=wanted,
                is_back=state["fingerprint"] == wanted,
                pending=state["pending"],
            )
            ours = {name: getattr(earlier, name, "") for name in ("study_file", "machine_file")}
            with transfer.staged(Path(scratch, "export"), results) as (folder, (theirs,)):
                theirs = theirs.model_copy(update={**ours, "sent": sent, "imported": True})
                self.new_runs += merge.follow(results, folder, theirs)

    def ask(self, request: str, **values: object) -> Any:
        with self._asking(request, **values) as session:
            return session.receive()

    @contextmanager
    def _asking(self, request: str, **values: object) -> Iterator[Session]:
        assert self._session
        try:
            self._session.send([request, values])
            yield self._session
        except Lost:
            words = self._session.last_words()
            if not self._session.was_cut:
                raise Trouble(f"{words or 'perfstudy ended there'}.", exits.BAD_INPUT) from None
            after = " The study goes on there, and the same command re-attaches." * self.has_started
            raise Trouble(f"the connection was lost{f' ({words})' * bool(words)}.{after}") from None
