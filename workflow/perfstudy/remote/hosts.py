"""The machines that one command reaches through ssh, side by side."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Self

from perfstudy import exits
from perfstudy.remote.channel import Lost
from perfstudy.remote.client import Remote
from perfstudy.remote.install import Trouble
from perfstudy.remote.session import Session, Unreachable

_LONGEST_END = 10  # seconds for a thread or an agent to notice that it was let go


class Hosts:
    """Leaving its `with` block ends the sessions. The drivers there go on."""

    def __init__(self, remotes: Sequence[Remote]) -> None:
        self.remotes = remotes
        self._sessions: dict[str, Session] = {}
        self._threads: list[threading.Thread] = []
        self._crash: BaseException | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for remote in self.remotes:
            remote.is_let_go = True
        for session in self._sessions.values():
            session.close()
        self.let_go()

    @property
    def code(self) -> int:
        return max((remote.code for remote in self.remotes), default=exits.PASSED)

    def log_in(self) -> None:
        """One host after the other, so that their questions do not mix on the terminal."""
        for host in dict.fromkeys(remote.ssh.host for remote in self.remotes):
            try:
                self._sessions[host] = Session(host)
            except Unreachable as words:
                for remote in self.remotes:
                    if remote.ssh.host == host:
                        message = f"it cannot be reached: {words}. Check that `ssh {host}` works."
                        _fail(remote, message, exits.NOT_PASSED)

    def attach(self, remote: Remote, if_used: bool = False) -> bool:
        return remote.attach(self._sessions[remote.ssh.host], if_used)

    def begin(self, work: Callable[[Remote], None], among: Sequence[Remote] | None = None) -> None:
        """Start the work for each machine that has had no trouble."""

        def guarded(remote: Remote) -> None:
            try:
                work(remote)
            except Trouble as trouble:
                _fail(remote, str(trouble), trouble.code)
            except Lost:
                _fail(remote, "the connection was lost.", exits.NOT_PASSED)
            except BaseException as error:
                if known := exits.explained(error):
                    _fail(remote, known[1], known[0])
                else:
                    self._crash = error

        ready = [remote for remote in (self.remotes if among is None else among) if not remote.trouble]
        self._threads = [threading.Thread(target=guarded, args=(each,), daemon=True) for each in ready]
        for thread in self._threads:
            thread.start()

    def wait(self) -> None:
        for thread in self._threads:
            thread.join()
        if self._crash:
            raise self._crash

    def each(self, work: Callable[[Remote], None], among: Sequence[Remote] | None = None) -> None:
        self.begin(work, among)
        self.wait()

    def let_go(self) -> None:
        """Break off the work, and keep the sessions."""
        for remote in self.remotes:
            remote.let_go(_LONGEST_END)
        for thread in self._threads:
            thread.join(_LONGEST_END)


def _fail(remote: Remote, message: str, code: int) -> None:
    if not remote.is_let_go:
        remote.trouble, remote.code = message, code
        with suppress(BrokenPipeError):
            remote.tell(message)
