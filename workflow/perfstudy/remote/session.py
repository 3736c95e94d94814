"""One login and one session to a host, through the system's ssh. All our processes there share it."""

import io
import itertools
import queue
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from base64 import b64decode
from contextlib import suppress
from pathlib import Path
from typing import Any

from perfstudy.formatting import printable
from perfstudy.remote.channel import Channel, Lost
from perfstudy.store.endings import as_shown

# The user's login shell may be csh or fish, so this is all that it gets to read. relay.sh follows as input.
_COMMAND = """bash -c 'IFS= read -r -d "" script; eval "$script"'"""
_PLAIN = ("-T", "-x", "-oRemoteCommand=none", "-oClearAllForwardings=yes")
# Each is used only where the user's configuration has ssh's default, the first value.
_TIMES = {"connecttimeout": ("none", 20), "serveraliveinterval": ("0", 15)}
_RELAYED = re.compile(rb"perfstudy (\d+):(.*)\n")  # a login prints what it likes before the first of these
_FRAME = 1 << 20  # bytes at most


class Unreachable(Exception):
    """The message has ssh's own words."""


class Session:
    def __init__(self, host: str) -> None:
        """Log in, unless the user has a shared connection open. ssh asks its questions on the terminal."""
        if not shutil.which("ssh"):
            raise Unreachable("there is no ssh on PATH")
        self._processes: dict[int, Process] = {}
        self._numbers, self._writing = itertools.count(1), threading.Lock()
        self.installing = threading.Lock()  # a second archive would hold up the frames of the first
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - it lives as long as ssh
        self._ssh = subprocess.Popen(
            ["ssh", *_options(host), "--", host, _COMMAND],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=None if sys.stderr.isatty() else self._log,  # a second factor's instructions come here
            preexec_fn=_outlive_ctrl_c,
        )
        assert self._ssh.stdin and self._ssh.stdout
        self._input, self._output = self._ssh.stdin, self._ssh.stdout
        try:
            self._write(Path(__file__).with_name("relay.sh").read_bytes() + b"\0")
            if not any(_RELAYED.fullmatch(line) for line in self._output):
                raise Unreachable(self.last_words() or "see ssh's message above")
        except BaseException:
            self.close()
            raise
        self._is_cut = False
        threading.Thread(target=self._hand_out, daemon=True).start()

    def start(self, script: str) -> "Process":
        """Run bash there, after the user's profile."""
        number = next(self._numbers)
        process = self._processes[number] = Process(self, number)
        with suppress(Lost):
            process.write(script.encode(errors="surrogateescape") + b"\0")
        if self._is_cut:
            process.take_end(None)
        return process

    def send_frame(self, number: int, data: bytes) -> None:
        self._write(b"%d %d\n%b" % (number, len(data), data))

    def last_words(self) -> str:
        """Return what ssh said as it ended."""
        with suppress(subprocess.TimeoutExpired):
            self._ssh.wait(2)
        self._log.seek(0)
        return _last_words(self._log.read().decode(errors="replace").splitlines(), 1)

    def close(self) -> None:
        """End every process there but the drivers, which are detached."""
        self._ssh.terminate()
        self._ssh.wait()
        with suppress(OSError):
            self._input.close()

    def _write(self, data: bytes) -> None:
        with self._writing, suppress(BrokenPipeError, ValueError):  # the end of ssh's output tells of it
            self._input.write(data)
            self._input.flush()

    def _hand_out(self) -> None:
        for line in self._output:
            if (relayed := _RELAYED.fullmatch(line)) and (process := self._processes.get(int(relayed[1]))):
                process.take(relayed[2])
        self._is_cut = True
        for process in list(self._processes.values()):
            process.take_end(None)


class Process(Channel):
    """A script that runs on the host. One thread at a time talks to it, and any may `abandon` it."""

    def __init__(self, session: Session, number: int) -> None:
        self._session, self._frames, self._answers = session, _Frames(session, number), _Answers()
        super().__init__(io.BufferedReader(self._answers), io.BufferedWriter(self._frames, _FRAME))
        self.code: int | None = None  # None while it runs, and after the connection was lost
        self._said: list[str] = []
        self._has_ended = threading.Event()

    def write(self, data: bytes) -> None:
        if self._frames.has_ended or self._has_ended.is_set():
            raise Lost
        super().write(data)

    def take(self, line: bytes) -> None:
        """Take a line from the relay, as relay.sh describes them."""
        if line.startswith(b"!"):
            self._said.append(line[1:].decode(errors="replace"))
        elif line.startswith(b"="):
            self.take_end(int(line[1:]))
        else:
            self._answers.pieces.put(line)

    def take_end(self, code: int | None) -> None:
        if not self._has_ended.is_set():
            self.code = code
            self._has_ended.set()
            self._answers.pieces.put(b"")

    def finish(self) -> None:
        """Say that nothing more will come."""
        self.flush()
        self._frames.end()

    def abandon(self) -> None:
        """End its input, and make the thread that talks to it give up."""
        self._frames.end()
        self._answers.pieces.put(b"")

    def wait(self, seconds: float) -> int | None:
        self._has_ended.wait(seconds)
        return self.code

    def last_words(self, lines: int = 1) -> str:
        """Return what it printed last, or else what ssh said."""
        return self._session.last_words() if self.code is None else _last_words(self._said, lines)


class _Frames(io.RawIOBase):
    """A process's input. What cannot be sent is dropped, since the missing answer then tells of it."""

    def __init__(self, session: Session, number: int) -> None:
        self._session, self._number = session, number
        self._has_begun = self.has_ended = False
        self._sending = threading.Lock()

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        piece = bytes(data[:_FRAME])
        with self._sending:
            if not self.has_ended:
                self._has_begun = True
                self._session.send_frame(self._number, piece)
        return len(piece)

    def end(self) -> None:
        with self._sending:
            if self._has_begun and not self.has_ended:
                self._session.send_frame(self._number, b"")
            self.has_ended = True


class _Answers(io.RawIOBase):
    def __init__(self) -> None:
        self.pieces = queue.SimpleQueue[bytes]()  # as base64; an empty one is the end
        self._rest = b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self._rest:
            self._rest = b64decode(self.pieces.get())
        if not self._rest:
            self.pieces.put(b"")  # the end stays the end
        piece, self._rest = self._rest[: len(buffer)], self._rest[len(buffer) :]
        buffer[: len(piece)] = piece
        return len(piece)


def _options(host: str) -> list[str]:
    command = ["ssh", *_PLAIN, "-G", "--", host]
    said = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace").stdout
    theirs = {key: value for key, _, value in (line.partition(" ") for line in said.splitlines())}
    times = [f"-o{key}={ours}" for key, (usual, ours) in _TIMES.items() if theirs.get(key) == usual]
    # A shared connection that ended with this command would take the user's other sessions with it.
    master = "no" if theirs.get("controlpersist", "no") == "no" else "auto"
    return [*_PLAIN, *times, f"-oControlMaster={master}"]


def _last_words(lines: list[str], count: int) -> str:
    words = [line[:400].rstrip() for line in map(as_shown, lines) if line.strip()][-count:]
    return printable(" ".join(words)).rstrip(".")


def _outlive_ctrl_c() -> None:
    """ssh stays in our process group, to ask on the terminal. After Ctrl-C we need it to cancel the jobs."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])  # a shared connection's client sets a handler
