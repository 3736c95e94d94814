"""Runs the scripts of steps on this host, strictly one after the other.

Starting bash is a third of a very short run. So a step's bash starts two steps early, in the pause between
two steps' commands, and then sleeps until its turn. The pause lasts until it is asleep.
"""

import os
import shutil
import socket
import subprocess
from collections import deque
from collections.abc import Sequence
from contextlib import suppress

from perfstudy.plan.work import PlannedAttempt
from perfstudy.store.variables import FAMILIES

AHEAD = 2  # steps whose bash may have started


class _Shell:
    """A step's supervisor, and our line to it. The other end is in scripts/lib/supervisor.sh."""

    def __init__(
        self, attempt: PlannedAttempt, command: list[str], lock: int, env: dict[bytes, bytes]
    ) -> None:
        self._attempt, self._has_started = attempt, False
        self._line, theirs = socket.socketpair()
        self._line.settimeout(1)
        with theirs:
            self._process = subprocess.Popen(
                [*command, str(theirs.fileno())],
                stdin=lock,
                cwd=attempt.folder,
                env=env,
                pass_fds=[theirs.fileno()],
            )

    def awaits(self, attempt: PlannedAttempt) -> bool:
        return attempt is self._attempt and self._process.poll() is None

    def await_start(self) -> None:
        if not self._has_started:
            self._listen()
            self._has_started = True

    def claim(self) -> None:
        """Let it write the record and get ready. Until then, it leaves without a trace if we hang up."""
        self.await_start()
        with suppress(ConnectionError):  # a signal has ended it
            self._line.sendall(b"\n", socket.MSG_NOSIGNAL)

    def run_commands(self) -> None:
        """Return once they have ended. It cleans up after that."""
        self._line.shutdown(socket.SHUT_WR)
        self._listen()

    def close(self) -> None:
        self._line.close()
        self._process.wait()

    def _listen(self) -> None:
        """Wait until it speaks, hangs up or ends. A daemon that $BASH_ENV has started keeps the line open."""
        while self._process.poll() is None:
            with suppress(TimeoutError, ConnectionError):
                self._line.recv(1)
                return


class LocalSteps:
    def __init__(self, lock: int, cores: int) -> None:
        """Each step holds the descriptor `lock`. A build may use that many `cores`."""
        self._bash, self._lock, self._cores = shutil.which("bash") or "bash", lock, cores
        steering = " ".join(name for name in os.environ if name.startswith(FAMILIES) and name.isidentifier())
        self._env = os.environb | {b"PERFSTUDY_VARIABLES": steering.encode()}
        self._waiting = deque[_Shell]()

    def run(self, attempt: PlannedAttempt, following: Sequence[PlannedAttempt]) -> None:
        """Return when nothing is left of the attempt. `following` are likely to be the next ones."""
        if self._waiting and not self._waiting[0].awaits(attempt):
            self.close()
        shell = self._waiting.popleft() if self._waiting else self._start(attempt)
        try:
            shell.claim()
            for other in self._waiting:
                other.await_start()
            shell.run_commands()
            if not attempt.own_cores:  # a bash keeps the cores that it starts on
                with suppress(OSError):  # the step may have left no process or memory to spare
                    for later in following[len(self._waiting) :]:
                        self._waiting.append(self._start(later))
        finally:
            shell.close()

    def close(self) -> None:
        while self._waiting:
            self._waiting.pop().close()

    def _start(self, attempt: PlannedAttempt) -> _Shell:
        command = [self._bash, str(attempt.script), "--driven", str(self._cores)]
        return _Shell(attempt, command, self._lock, self._env)
