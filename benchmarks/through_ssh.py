"""A study with a source of 10,000 files and 100 MB, through the tests' sshd on loopback."""

import os
import re
import sys
from pathlib import Path

from common import PERFSTUDY, measure, scratch, write_study

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from support.project import Project
from support.sshd import Sshd


def timed(title: str, command: str) -> None:
    seconds = measure(PERFSTUDY, command, "s.yaml").seconds
    print(f"{title}: {seconds:.1f} s", *re.findall("sent .*", Path("printed").read_text()))


def main() -> None:
    with scratch() as folder:
        sshd = Sshd(project := Project(folder))
        os.environ["PATH"] = project.env["PATH"]
        try:
            write_study(1, machines={"name": "far", "ssh": {"host": "one", "folder": "work"}})
            timed("`plan`, with the installation", "plan")
            for number in range(10_000):
                Path(f"src/{number}.dat").write_bytes(os.urandom(10_000))
            timed("the first run", "run")
            timed("the same command again", "run")
            timed("`status`", "status")
            Path("src/0.dat").write_bytes(os.urandom(10_000))
            timed("with one file changed", "run")
        finally:
            sshd.close()


if __name__ == "__main__":
    main()
