"""The machines that one command reaches through ssh, side by side."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress

from perfstudy.campaign import exits
from perfstudy.campaign.ssh.channel import Lost
from perfstudy.campaign.ssh.connection import Connection, Unreachable
from perfstudy.campaign.ssh.install import Trouble
from perfstudy.campaign.ssh.remote import Remote

_LONGEST_END = 10  # seconds for a thread to notice that its session was closed


class Remotes:
    def __init__(self, remotes: Sequence[Remote]) -> None:
        self.all = remotes
        self._connections: dict[str, Connection] = {}
        self._threads: list[threading.Thread] = []
        self._crash: BaseException | None = None

    def __enter__(self) -> "Remotes":
        return self

    def __exit__(self, *_: object) -> None:
        self.let_go()
        for connection in self._connections.values():
            connection.close()

    @property
    def code(self) -> int:
        return max((remote.code for remote in self.all), default=exits.PASSED)

    def connect(self) -> None:
        """One host after the other, so that their questions do not mix on the terminal."""
        for host in dict.fromkeys(remote.ssh.host for remote in self.all):
            self._connections[host] = Connection(host)
            try:
                self._connections[host].open()
            except Unreachable as words:
                for remote in (remote for remote in self.all if remote.ssh.host == host):
                    _fail(
                        remote,
                        f"it cannot be reached: {words}. Check that `ssh {host}` works.",
                        exits.NOT_PASSED,
                    )

    def attach(self, remote: Remote, if_used: bool = False) -> bool:
        return remote.attach(self._connections[remote.ssh.host], if_used)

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

        ready = [remote for remote in (self.all if among is None else among) if not remote.trouble]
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
        """End all sessions. Their drivers go on."""
        for remote in self.all:
            remote.close_session(for_good=True)
        for thread in self._threads:
            thread.join(_LONGEST_END)


def _fail(remote: Remote, message: str, code: int) -> None:
    remote.trouble, remote.code = message, code
    with suppress(BrokenPipeError):
        remote.tell(message)
