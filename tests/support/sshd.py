"""A real sshd on loopback, which the project's `ssh` knows as the hosts `one` and `two`."""

import os
import shlex
import socket
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil

from support import require
from support.project import BIN, wait_for


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Sshd:
    def __init__(self, project):
        self.project, self.port = project, free_port()
        self._scratch = tempfile.TemporaryDirectory(prefix="sshd-")
        self.folder = Path(self._scratch.name)
        self.home = self.folder / "home"  # of the user who logs in
        self.home.mkdir()
        for name in ("host", "key"):
            project.call(
                [
                    require("ssh-keygen", "openssh-client"),
                    "-qt",
                    "ed25519",
                    "-N",
                    "",
                    "-f",
                    self.folder / name,
                ]
            )
        (self.folder / "known_hosts").write_text(f"test {(self.folder / 'host.pub').read_text()}")
        (self.folder / "config").write_text(
            f"Host down\n Port {free_port()}\n"
            f"Host *\n HostName 127.0.0.1\n Port {self.port}\n HostKeyAlias test\n IdentitiesOnly yes\n"
            f" IdentityFile {self.folder}/key\n UserKnownHostsFile {self.folder}/known_hosts\n"
        )
        # ssh finds ~/.ssh through the password file, whatever HOME says.
        ssh = require("ssh", "openssh-client")
        project.write("ssh-bin/ssh", f'#!/bin/sh\nexec {ssh} -F {self.folder}/config "$@"\n')
        project.env["PATH"] = f"{project.folder}/ssh-bin:{project.env['PATH']}"
        if os.geteuid() == 0:
            Path("/run/sshd").mkdir(exist_ok=True)
        options = {
            "ListenAddress": f"127.0.0.1:{self.port}",
            "AuthorizedKeysFile": self.folder / "key.pub",
            "StrictModes": "no",
            "UsePAM": "no",
            "PidFile": "none",
            "MaxSessions": 1,  # as at sites that turn shared connections off
            "LogLevel": "VERBOSE",
            "PasswordAuthentication": "no",
            "SetEnv": f"HOME={self.home} TRACE={project.env['TRACE']}",
        }
        command = [require("sshd", "openssh-server"), "-D", "-f", os.devnull, "-h", self.folder / "host"]
        command += ["-E", self.folder / "log", *(f"-o{key}={value}" for key, value in options.items())]
        self._server = subprocess.Popen(command)
        wait_for(lambda: "Server listening" in self._log())

    def _log(self):
        return (self.folder / "log").read_text() if (self.folder / "log").exists() else ""

    @property
    def logins(self):
        return self._log().count("Accepted publickey")

    @property
    def sessions(self):
        return self._log().count("Starting session")

    def share_connections(self):
        with (self.folder / "config").open("a") as config:
            config.write(f" ControlMaster auto\n ControlPath {self.folder}/theirs\n ControlPersist 60\n")

    def block(self, host="one", folder="work", path=(), **more):
        """An `ssh` block whose Python has our libraries, which spares their download."""
        first = shlex.quote(":".join(map(str, [*path, BIN])))
        return {"host": host, "folder": folder, "setup": f"PATH={first}:$PATH", **more}

    def cut(self):
        """End every connection, as a lost network does."""
        for connection in psutil.Process(self._server.pid).children(recursive=True):
            with suppress(psutil.Error):
                if connection.name().startswith("sshd"):
                    connection.kill()

    def close(self):
        self.cut()
        self._server.terminate()
        self._server.wait()
        self.project.close()
        self._scratch.cleanup()
