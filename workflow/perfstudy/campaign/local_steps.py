"""Runs the scripts of steps on this host, strictly one after the other.

Starting bash is a third of a very short run. So the next step's bash starts while a step cleans up, which
is never timed, and then waits until that step has gone.
"""

import os
import shutil
import socket
import subprocess
from contextlib import suppress

from perfstudy.plan.work import PlannedAttempt
from perfstudy.store.variables import FAMILIES


class _Shell:
    """A step's supervisor. It claims nothing until it reads a line from us, and leaves if we hang up."""

    def __init__(
        self, attempt: PlannedAttempt, command: list[str], lock: int, env: dict[bytes, bytes]
    ) -> None:
        self._attempt = attempt
        self._line, theirs = socket.socketpair()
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

    def run_commands(self) -> None:
        """Let the step begin, and return once its commands have ended: then it hangs up."""
        with suppress(ConnectionError):  # a signal has ended it
            self._line.sendall(b"\n", socket.MSG_NOSIGNAL)
            self._line.recv(1)

    def close(self) -> None:
        self._line.close()
        self._process.wait()


class LocalSteps:
    def __init__(self, lock: int, cores: int) -> None:
        """Each step holds the descriptor `lock`. A build may use that many `cores`."""
        self._bash, self._lock, self._cores = shutil.which("bash") or "bash", lock, cores
        steering = " ".join(name for name in os.environ if name.startswith(FAMILIES) and name.isidentifier())
        self._env = os.environb | {b"PERFSTUDY_VARIABLES": steering.encode()}
        self._waiting: _Shell | None = None

    def run(self, attempt: PlannedAttempt, following: PlannedAttempt | None) -> None:
        """Return when nothing is left of the attempt. `following` is likely to be the next."""
        if self._waiting and not self._waiting.awaits(attempt):
            self.close()
        shell, self._waiting = self._waiting or self._start(attempt), None
        try:
            shell.run_commands()
            if following and not following.own_cores:  # a bash keeps the cores that it starts on
                with suppress(OSError):  # the step may have left no process or memory to spare
                    self._waiting = self._start(following)
        finally:
            shell.close()

    def close(self) -> None:
        if self._waiting:
            self._waiting.close()
            self._waiting = None

    def _start(self, attempt: PlannedAttempt) -> _Shell:
        command = [self._bash, str(attempt.script), "--driven", str(self._cores)]
        return _Shell(attempt, command, self._lock, self._env)
