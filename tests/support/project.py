"""A user's folder, in which tests run the real command."""

import csv
import json
import os
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

import psutil
import yaml

from support import forking, require

BIN = Path(sys.executable).parent


@dataclass
class Done:
    code: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err

    def checked(self, code):
        assert "Traceback" not in self.text, self.text
        assert code in (None, self.code), self.text
        return self

    def json(self):
        return json.loads(self.out)


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


def _hear_signals():
    """The tests may run under nohup, or in the background."""
    for number in (signal.SIGHUP, signal.SIGINT):
        signal.signal(number, signal.SIG_DFL)


class Driver(subprocess.Popen):
    """A command in the background, in a session of its own as if typed at a terminal."""

    def __init__(self, command, folder, env, output):
        self._output = output
        with output.open("w") as file:
            streams = {"stdin": subprocess.DEVNULL, "stdout": file, "stderr": file}
            super().__init__(
                command, cwd=folder, env=env, start_new_session=True, preexec_fn=_hear_signals, **streams
            )

    @property
    def text(self):
        return self._output.read_text()

    def press_ctrl_c(self):
        os.killpg(self.pid, signal.SIGINT)

    def end(self, code):
        assert self.wait(120) == code, self.text
        assert "Traceback" not in self.text


class Project:
    def __init__(self, folder):
        self.folder = folder
        self.results = folder / "results"
        self.env = {**os.environ, "XDG_CONFIG_HOME": str(folder / "xdg"), "TRACE": str(folder / "trace")}
        self._drivers = []

    def write(self, name, content):
        """Text, or a mapping as YAML."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = (
            dedent(content).lstrip("\n") if isinstance(content, str) else yaml.dump(content, sort_keys=False)
        )
        path.write_text(text)
        if text.startswith("#!"):
            path.chmod(0o755)
        return path

    def edit(self, name, old, new):
        path = self.folder / name
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    def perfstudy(self, *arguments, code=0):
        """`code` is the exit code to demand, or None for any."""
        command = [*map(str, [BIN / "perfstudy", *arguments])]
        if not forking.can_run(self.env):
            return self.call(command, code)
        return Done(*forking.run(command, self.folder, self.env)).checked(code)

    def call(self, command, code=0, **options):
        options = {
            "cwd": self.folder,
            "env": self.env,
            "stdin": subprocess.DEVNULL,
            "timeout": 600,
            **options,
        }
        process = subprocess.run([*map(str, command)], capture_output=True, text=True, check=False, **options)
        return Done(process.returncode, process.stdout, process.stderr).checked(code)

    def start(self, *arguments):
        output = self.folder / f"driver-{len(self._drivers)}.out"
        self._drivers.append(Driver([BIN / "perfstudy", *map(str, arguments)], self.folder, self.env, output))
        return self._drivers[-1]

    def rows(self, table, study="s"):
        """Without the apostrophe that keeps a spreadsheet from running a cell such as -O2."""
        with (self.results / study / f"{table}.csv").open(newline="", encoding="utf-8-sig") as file:
            return [
                {key: cell.removeprefix("'") for key, cell in row.items()} for row in csv.DictReader(file)
            ]

    def statuses(self, study="s"):
        return Counter(row["status"] for row in self.rows("runs", study))

    def trace(self, clear=False):
        """The lines that a study's commands have appended to $TRACE."""
        path = Path(self.env["TRACE"])
        lines = path.read_text().splitlines() if path.exists() else []
        if clear:
            path.unlink(missing_ok=True)
        return lines

    def processes(self):
        """All that were started from this project and still live."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get("TRACE") == self.env["TRACE"] and process.status() != "zombie":
                    found.append(process)
        return found

    def close(self):
        while processes := self.processes():  # one may start another while they are being killed
            for process in reversed(processes):
                with suppress(psutil.Error):
                    process.kill()
        for driver in self._drivers:
            driver.wait()


def as_a_user(project):
    """Root becomes nobody, who may still read, since Python itself can lie in root's home."""
    project.env |= {"HOME": str(project.folder), "XDG_CACHE_HOME": str(project.folder / "cache")}
    nobody = "--reuid=65534 --regid=65534 --clear-groups"
    nobody += " --inh-caps=+dac_read_search --ambient-caps=+dac_read_search"
    return [require("setpriv", "util-linux"), *nobody.split()] if os.geteuid() == 0 else []
