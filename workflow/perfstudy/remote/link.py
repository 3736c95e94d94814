"""Gives a copy of perfstudy a Python that has its libraries. It runs before there is one, so imports none.

link.py FOLDER [REQUIREMENT...]     with this Python, unless it lacks one of the requirements
link.py --platform                  prints what wheels for this Python must fit
"""

import compileall
import json
import platform
import sys
import venv
from importlib import metadata
from pathlib import Path


def has_all(requirements: list[str]) -> bool:
    try:
        from packaging.requirements import Requirement

        wanted = map(Requirement, requirements)
        return all(each.specifier.contains(metadata.version(each.name), prereleases=True) for each in wanted)
    except ImportError:
        return False


def link(folder: Path) -> None:
    venv.create(folder / "venv", symlinks=True)
    (packages,) = folder.glob("venv/lib/python*/site-packages")
    (packages / "perfstudy.pth").write_text("".join(f"{path}\n" for path in (folder, *sys.path)))
    sys.dont_write_bytecode = False
    compileall.compile_dir(folder / "perfstudy", quiet=2)


if __name__ == "__main__":
    if sys.argv[1] == "--platform":
        version = "{}.{}".format(*sys.version_info)
        print(json.dumps({"python": version, "cpu": platform.machine(), "glibc": platform.libc_ver()[1]}))
    elif has_all(sys.argv[2:]):
        link(Path(sys.argv[1]))
    else:
        sys.exit(1)
