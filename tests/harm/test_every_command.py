"""No command changes a file of the user's, and none lets a secret out, here or through ssh."""

import gzip
import os
import random
import re
from pathlib import Path

import pytest
import typer

from perfstudy.cli import app

MARK = "SECRET"
ADDRESS = f"https://ci:{MARK}-git@git.example.org/lib.git"
OURS = ["summary.md", "runs.csv", "record", "log", "format", "lock", "wing.json", ".gitignore", "mine.folded"]
LIKE_OURS = ["inputs", "install", "campaigns", "results", "mine-0123456789abcdef", "figures", "stacks"]
# In the order in which they run. gate and bisect do not work through ssh, and say so.
COMMANDS = [
    "plan s.yaml --scripts",
    "check s.yaml",
    "run s.yaml --set size=3",
    "run s.yaml --set size=4",
    "clean --yes",
    "run s.yaml --rerun all",
    "status s.yaml",
    "cancel s.yaml",
    "report s.yaml --latex",
    "history s.yaml --json",
    "export s.yaml OUT/export.tgz",
    "import OUT/export.tgz --results OUT/imported",
    "compare results/s OUT/imported/s",
    "bundle s.yaml OUT/bundle.tgz",
    "reproduce OUT/bundle.tgz --yes --machine local --results OUT/again",
    "gate s.yaml --against HEAD~1 --max-repeats 3",
    "bisect s.yaml --good HEAD~1 --max-repeats 3",
    "read --application lib.yaml src/go",
    "init src",
    "list",
    "schema study",
]


def test_every_command_is_covered():
    assert {line.split()[0] for line in COMMANDS} == set(typer.main.get_command(app).commands)


class Plants:
    """Files of the user's, some named like ours."""

    def __init__(self):
        self._chance, self._seen, self._files = random.Random(2026), set(), {}

    def add(self, path):
        if not os.path.lexists(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"mine {self._chance.random()}\n")
            path.chmod(self._chance.choice([0o600, 0o644, 0o444]))
            os.utime(path, (1e9, 1e9))
            self._files[path] = self._state(path)
            self._seen.add(path.parent)

    def add_to_new_folders(self, root):
        for parent, folders, _ in list(os.walk(root)):
            folder = Path(parent)
            # A Python installation and a clone's history are nowhere to keep notes.
            is_off_limits = re.search(r"/\.perfstudy-\d+/install/|/\.git\b", parent)
            if folder not in self._seen and not is_off_limits:
                self.add(folder / self._chance.choice(["notes.txt", "plot.pdf", "mine.json", "mine.folded"]))
                if "/store/" not in parent and "/inputs/" not in parent and "steps" not in folders:
                    self.add(folder / self._chance.choice(LIKE_OURS[:3]) / self._chance.choice(OURS))
                if folder.name in ("runs", "builds"):
                    self.add(folder / "mine-0123456789abcdef" / self._chance.choice(OURS))

    def changed(self):
        """Files that were added to a sent copy move aside with it, when it is sent anew."""
        places = {path: [path, *self._moved(path)] for path in self._files}
        return [path for path, own in places.items() if self._files[path] not in map(self._state, own)]

    @staticmethod
    def _moved(path):
        match = re.fullmatch(r"(.*/\.perfstudy-\d+/inputs)/([^/]+)/(.*)", str(path))
        return Path(match[1]).glob(f"{match[2]}.left-*/{match[3]}") if match else ()

    @staticmethod
    def _state(path):
        return path.exists() and (path.read_text(), path.stat().st_mode)


def marks_in(*roots):
    found = {}
    for path in (path for root in roots for path in root.rglob("*") if path.is_file()):
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".tgz" else path.read_bytes()
        # The store keeps what the program itself has printed or written, and the files of its source.
        is_the_programs = re.search(
            r"/results/store/\w+/\w+/[^/]+/(log|work/.*|source/site.yaml)$", str(path)
        )
        if not is_the_programs and (marks := re.findall(rf"{MARK}-\w+".encode(), content)):
            found[path] = set(marks)
    return found


def write_project(project, machine):
    """A secret in each place that can hold one."""

    def git(folder, *words):
        project.call(["git", "-C", folder, "-c", "user.name=t", "-c", "user.email=t@example.org", *words])

    project.write("lib/cost", "1\n")
    project.write(".gitconfig", f'[url "{project.folder}/lib"]\ninsteadOf = {ADDRESS}\n')
    project.write("lib.yaml", {"source": {"git": ADDRESS, "ref": "main"}, "build": "cp $source/cost $prefix"})
    project.write("src/go", '#!/bin/sh\necho "using $1"\necho "v: $2" | tee out\n')
    project.write("src/site.yaml", {"scheduler": {"kind": "slurm", "account": f"{MARK}-account"}})
    project.write("deck.j2", "{{ database }} {{ mesh | replace('.msh', '.out') }}")
    project.write("wing.msh", "mesh")
    application = {
        "name": "app",
        "source": {"path": "src", "exclude": ["site.yaml"] if machine == "local" else []},
        "needs": "lib.yaml",
        "files": {"mesh": "wing.msh"},
        "templates": {"deck": "deck.j2"},
        "parameters": {"size": 1, "database": f"postgres://me:{MARK}-parameter@db.example.org/x"},
        "env": {"https_proxy": f"http://me:{MARK}-proxy@proxy.example.org:3128", "LICENCE": "$MY_LICENCE"},
        "run": "$source/go $database $size",
        "metrics": {"v": {"pattern": r"v: (\S+)", "file": "out", "better": "lower"}},
    }
    other = {"name": "other", "hostname": "nowhere", "scheduler": {"kind": "slurm", "account": f"{MARK}-own"}}
    project.write("s.yaml", {"application": application, "machines": [machine, other], "repeats": 1})
    for folder, names in (("lib", ["cost"]), (".", ["src", "wing.msh", "deck.j2"])):
        git(folder, "init", "-q", "--initial-branch=main")
        git(folder, "add", *names)
        git(folder, "commit", "-qm", "first")
    project.edit("src/go", "using", "with")
    git(".", "commit", "-qam", "second")
    project.env |= {
        "HOME": str(project.folder),
        "XDG_CACHE_HOME": str(project.folder / "cache"),
        "GPU_CLOUD_LOGIN": f"{MARK}-family",
        "MY_LICENCE": f"{MARK}-expanded",
        "OTHER": f"{MARK}-other",
    }


@pytest.mark.slow
@pytest.mark.parametrize("way", ["here", "ssh"])
def test_no_file_changes_and_no_secret_shows(project, request, way):
    plants, out, folders, machine = Plants(), project.folder / "out", [project.results], "local"
    if way == "ssh":
        sshd = request.getfixturevalue("sshd")
        ssh = sshd.block(folder="~/project")
        ssh["setup"] += f"; export HYDRA_LOGIN={MARK}-setup MY_LICENCE={MARK}-there"
        machine = {"name": "far", "ssh": ssh}
        folders.append(sshd.home / "project")
        for name in ("inputs/wing.json", "inputs/.gitignore", "install/lock", "results/s/summary.md"):
            plants.add(sshd.home / "project" / name)
    write_project(project, machine)
    for name in ("notes.txt", "s/notes.txt", "s/stacks/mine.folded", "s/tables/mine.tex", "inputs/format"):
        plants.add(project.results / name)
    plants.add(project.folder / "src/study.schema.json")
    project.call(["git", "add", "src"])
    out.mkdir()

    for line in COMMANDS:
        words = line.replace("OUT", str(out)).split()
        is_refused = words[0] == "init" or (way == "ssh" and words[0] in ("gate", "bisect"))
        done = project.perfstudy(*words, code=2 if is_refused else 0)
        assert MARK not in done.text, line
        assert not plants.changed(), line
        assert not marks_in(project.results, out), line
        for folder in folders:
            plants.add_to_new_folders(folder)
    assert (project.folder / "wing.msh").read_text() == "mesh"
    logs = [log.read_text() for log in project.results.glob("store/*/runs/*/log")]
    assert logs and all(f"me:{MARK}-parameter@" in log for log in logs), "the program gets the real value"


@pytest.mark.slow
def test_logs_and_profiles_are_only_read_and_their_secrets_stay_in_the_store(project):
    plants, out, old = Plants(), project.folder / "out", project.folder / "old"
    for name in ("3_1.log", "4_1.log", "notes.txt"):
        plants.add(old / name)
    project.write("old/3_2.log", f"cloning {ADDRESS}\nmine 1\n").chmod(0o600)
    project.write("old/p3/a.perf", "app 7 0.1: 10000000 cpu-clock:\n\t1 solve (/app)\n\n")
    application = {"name": "app", "metrics": {"v": {"pattern": r"mine (\S+)"}}}
    study = {"application": application, "logs": "old/{size}_*.log", "profiles": {"perf": "old/p{size}"}}
    project.write("s.yaml", study)
    out.mkdir()

    def state():
        return {
            p: (p.stat().st_ctime_ns, p.stat().st_mode, p.stat().st_nlink) for p in (old, *old.rglob("*"))
        }

    before = state()
    for line in COMMANDS:
        words = line.replace("OUT", str(out)).split()
        if words[0] not in ("reproduce", "read", "init", "list", "schema"):
            is_refused = words[0] in ("bundle", "gate", "bisect")
            done = project.perfstudy(*words, code=2 if is_refused else 0)
            assert not is_refused or "takes its results from files that exist" in done.err
            assert MARK not in done.text, line
            assert state() == before and not plants.changed(), line
            assert not marks_in(project.results, out), line
            plants.add_to_new_folders(project.results)
    copies = [*project.results.glob("store/local/runs/old-3_2.log-*/log")]
    assert copies and all(copy.stat().st_mode & 0o077 == 0 for copy in copies), "a private log stays private"
