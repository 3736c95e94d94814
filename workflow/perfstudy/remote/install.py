"""Starts our agent on another machine, after installing this very perfstudy there if need be."""

import hashlib
import io
import json
import re
import shlex
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from enum import IntEnum
from functools import cache
from importlib import metadata
from pathlib import Path

import perfstudy
from perfstudy import exits
from perfstudy.remote.channel import Lost
from perfstudy.remote.session import Process, Session
from perfstudy.spec.lookup import bundled
from perfstudy.spec.machine import Ssh
from perfstudy.store.endings import download_fix, error_line
from perfstudy.store.hashes import digest_of

# The study brings its own copy of every bundled file that it names.
_BUNDLED = ("Snakefile", "make-venv", "config/config.yaml", "workflow/rules/*", "profiles/*/*")


class Trouble(Exception):
    """Something went wrong with one machine, which stops no other."""

    def __init__(self, message: str, code: int = exits.NOT_PASSED) -> None:
        super().__init__(message)
        self.code = code


class _Exit(IntEnum):
    """How start.sh ends if it does not become the agent. It gets these as variables."""

    INSTALLED = 90
    ABSENT = 91
    LACKS_LIBRARIES = 92  # its last line then describes its Python
    UNUSED = 93
    BAD_SETUP = 94
    BAD_FOLDER = 95


class Installer:
    def __init__(
        self, session: Session, ssh: Ssh, tell: Callable[[str], None], opened: Callable[[Process], None]
    ) -> None:
        """`opened` gets each process as it starts, the agent last, so that an interrupt can end it."""
        self._session, self._ssh, self._tell, self._opened = session, ssh, tell, opened

    def start_agent(self, only_if: str) -> bool:
        """Return False, and install nothing, if no results folder there has the path `only_if`."""
        code = self._run("start", only_if).code
        if code == _Exit.ABSENT:
            with self._session.installing:
                self._install()
            code = self._run("start", only_if).code
        if code == _Exit.ABSENT:
            raise Trouble(
                f"perfstudy does not start there. Remove {self._ssh.folder}/.perfstudy-*, and try again."
            )
        return code != _Exit.UNUSED

    def _install(self) -> None:
        self._tell(f"installing perfstudy in {self._ssh.folder}. The first time, this takes some minutes.")
        process = self._run("install", archive=_archive({}))
        if process.code == _Exit.INSTALLED:
            return
        if not (platform := json.loads(process.last_words())):
            first, *_, last = (name.removeprefix("python") for name in sorted(_pythons()))
            message = (
                f"it has no Python from {first} to {last}, and cannot download one. Load one in `ssh.setup`."
            )
            raise Trouble(message, exits.BAD_INPUT)
        self._tell("it cannot download Python packages, so they go there from this computer.")
        with tempfile.TemporaryDirectory(prefix="perfstudy-") as scratch:
            wheels = _wheels(Path(scratch), **platform)
            process = self._run("install", archive=_archive({f"wheels/{each.name}": each for each in wheels}))
        if process.code != _Exit.INSTALLED:
            raise Trouble(f"the Python packages cannot be installed: {process.last_words(4)}.")

    def _run(self, action: str, only_if: str = "", archive: bytes = b"") -> Process:
        """Run start.sh until it has become the agent, or has ended with an answer."""
        process = self._session.start(self._script(action, only_if))
        self._opened(process)
        with suppress(Lost):
            if archive:
                process.write(archive)
                process.finish()
            process.receive()
            return process
        code = process.wait(2)
        process.abandon()
        if code in (_Exit.BAD_SETUP, _Exit.BAD_FOLDER):
            key, problem = self._ssh.setup, "`ssh.setup` failed"
            if code == _Exit.BAD_FOLDER:
                key, problem = self._ssh.folder, f"cannot write to {self._ssh.folder}"
            cause = ": ".join(filter(None, [problem, process.last_words()]))
            raise Trouble(f"{key.where}: {cause}. Change it.", exits.BAD_INPUT)
        if code == 0:
            raise Trouble(
                "the login shell ended before perfstudy could start. If your bash profile or `ssh.setup` "
                "has `exit` or starts another shell, do that only on a terminal: `if [ -t 0 ]; then …; fi`.",
                exits.BAD_INPUT,
            )
        if code not in list(_Exit):
            raise Trouble(
                f"perfstudy could not {action} there: {process.last_words(3) or 'no reason was given'}."
            )
        return process

    def _script(self, action: str, only_if: str) -> str:
        folder, libraries = self._ssh.folder, digest_of(needs=_requirements(), setup=self._ssh.setup)
        values = {
            "action": action,
            "only_if": only_if,
            "setup": self._ssh.setup,
            "folder": folder if folder.startswith("/") else "./" + re.sub(r"^~(/|$)", "", folder),
            "libraries": libraries,
            "program": digest_of(program=_program_digest(), libraries=libraries),
        }
        lists = {"needs": _requirements(), "pythons": ["python3", *_pythons()]}
        lines = [f"_ps_{name}={shlex.quote(value)}" for name, value in values.items()]
        lines += [f"_ps_{code.name.lower()}={code.value}" for code in _Exit]
        lines += [f"_ps_{name}=({shlex.join(words)})" for name, words in lists.items()]
        return "\n".join([*lines, Path(__file__).with_name("start.sh").read_text()])


@cache
def _requirements() -> list[str]:
    return [text for text in metadata.requires("perfstudy") or () if "extra ==" not in text]


@cache
def _pythons() -> list[str]:
    """Return the names of those that fit, the newest first."""
    bounds = metadata.metadata("perfstudy")["Requires-Python"]
    oldest, beyond = sorted(map(int, re.findall(r"3\.(\d+)", bounds)))
    return [f"python3.{minor}" for minor in reversed(range(oldest, beyond))]


@cache
def _program() -> dict[str, Path]:
    """Return our files by their names in a wheel."""
    top = Path(perfstudy.__file__).parents[1]
    found = {}
    for file in (*(top / "perfstudy").rglob("*"), *(top / "snakemake_executor_plugin_packed").rglob("*")):
        name = file.relative_to(top)
        if file.is_file() and {"__pycache__", "bundled"}.isdisjoint(name.parts):
            found[str(name)] = file
    for file in (file for pattern in _BUNDLED for file in bundled().glob(pattern)):
        found[f"perfstudy/bundled/{file.relative_to(bundled())}"] = file
    return dict(sorted(found.items()))


@cache
def _program_digest() -> str:
    checksums = {name: hashlib.sha256(file.read_bytes()).hexdigest() for name, file in _program().items()}
    return digest_of(files=checksums)


def _archive(more: Mapping[str, Path]) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz", compresslevel=1, dereference=True) as tar:
        for name, file in {**_program(), **more}.items():
            tar.add(file, name)
    return buffer.getvalue()


def _wheels(folder: Path, python: str, cpu: str, glibc: str) -> list[Path]:
    """Download the libraries for another platform. Those that come only as source are first built here."""
    minors = range(5, int(glibc.split(".")[1]) + 1) if glibc else ()
    names = ["manylinux2014", "manylinux2010", "manylinux1", *(f"manylinux_2_{minor}" for minor in minors)]
    built, wheels = folder / "built", folder / "wheels"
    theirs = [f"--python-version={python}", *(f"--platform={name}_{cpu}" for name in names)]
    for arguments in (
        ["wheel", f"--wheel-dir={built}"],
        ["download", f"--dest={wheels}", f"--find-links={built}", *theirs, "--only-binary=:all:", "pip"],
    ):
        command = [sys.executable, "-m", "pip", *arguments, "--quiet", *_requirements()]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace")
        if done.returncode:
            cause = "; ".join(filter(None, [error_line(done.stderr.splitlines()), download_fix(done.stderr)]))
            raise Trouble(
                f"this computer cannot get them either: {cause}. Install perfstudy there by hand, "
                "as docs/install.md says, and put its Python on PATH in `ssh.setup`."
            )
    return sorted(wheels.iterdir())
