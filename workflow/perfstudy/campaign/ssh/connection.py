"""One login to a host through the system's ssh, which all our sessions there share."""

import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from perfstudy.campaign.ssh.channel import Channel
from perfstudy.formatting import printable
from perfstudy.store.endings import tail

# The user's login shell may be csh or fish, so this is all that it gets to read. The script follows on the
# standard input. It finds the session on 8 and 9, out of the way of profiles that read or print.
_COMMAND = """bash -c 'IFS= read -r -d "" script; exec bash -l -c "$script" 8<&0 9>&1 </dev/null >&2'"""
_PLAIN = ("-T", "-x", "-oRemoteCommand=none", "-oClearAllForwardings=yes")
# Each is used only where the user's configuration has ssh's default, the first value.
_TIMES = {
    "connecttimeout": ("none", 20),
    "serveraliveinterval": ("0", 15),
    "controlpersist": ("no", 600),  # it ends by itself if we are killed
}


class Unreachable(Exception):
    """The message has ssh's own words."""


class Connection:
    def __init__(self, host: str) -> None:
        self._host, self._options = host, [*_PLAIN]
        self._folder = Path(
            tempfile.mkdtemp(prefix="perfstudy-", dir="/tmp")
        )  # a socket's path must be short
        self._is_ours = False

    def open(self) -> None:
        """Log in, unless the user has a shared connection open. ssh asks its questions on the terminal."""
        if not shutil.which("ssh"):
            raise Unreachable("there is no ssh on PATH")
        lines = self._ask("-G").stdout.splitlines()
        theirs = {key: value for key, _, value in (line.partition(" ") for line in lines)}
        self._options += [
            f"-o{key}={ours}" for key, (usual, ours) in _TIMES.items() if theirs.get(key) == usual
        ]
        if theirs.get("controlpath", "none") == "none":
            self._options += ["-S", str(self._folder / "socket")]
        if self._ask("-O", "check").returncode == 0:
            return
        self._is_ours = "-S" in self._options or theirs.get("controlpersist") == "no"
        log = self._folder / "log"
        with log.open("wb") as file:
            done = subprocess.run(
                self._ssh("-oControlMaster=yes" if "-S" in self._options else "-oControlMaster=auto", "true"),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=None if sys.stderr.isatty() else file,  # a second factor's instructions come here
                preexec_fn=_outlive_ctrl_c,
            )
        if done.returncode:
            raise Unreachable(last_words(log) or "see ssh's message above")

    def session(self, script: str) -> "Session":
        """Run bash there. If the connection is gone, ssh makes a new one where it need not ask."""
        return Session(self._ssh("-oControlMaster=no", "-oBatchMode=yes", _COMMAND), script, self._folder)

    def close(self) -> None:
        if self._is_ours:
            self._ask("-O", "stop")
        shutil.rmtree(self._folder, ignore_errors=True)

    def _ssh(self, *options_and_command: str) -> list[str]:
        *options, command = options_and_command
        return ["ssh", *self._options, *options, "--", self._host, command]

    def _ask(self, *options: str) -> subprocess.CompletedProcess[str]:
        command = ["ssh", *self._options, *options, "--", self._host]
        return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace")


class Session(Channel):
    def __init__(self, command: list[str], script: str, folder: Path) -> None:
        with tempfile.NamedTemporaryFile(dir=folder, delete=False) as errors:
            self._log = Path(errors.name)
            self._process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors, start_new_session=True
            )
        assert self._process.stdin and self._process.stdout
        super().__init__(self._process.stdout, self._process.stdin)
        self.write(script.encode(errors="surrogateescape") + b"\0")

    def finish(self) -> None:
        """Say that nothing more will come."""
        with suppress(OSError):
            self._outgoing.close()

    def close(self) -> None:
        self._process.terminate()
        self._process.wait()
        self.finish()

    def last_words(self, lines: int = 1) -> str:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(2)
        return last_words(self._log, lines)

    @property
    def was_cut(self) -> bool:
        return self._process.poll() in (None, 255)


def last_words(log: Path, lines: int = 1) -> str:
    return printable(" ".join(tail(log, lines))).rstrip(".")


def _outlive_ctrl_c() -> None:
    """A jump host's ssh stays in our process group, and after Ctrl-C we need it to cancel the jobs."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
