"""The command of an environment step: install conda packages, without root and without conda."""

import asyncio
import fcntl
import os
import shutil
import sys
from pathlib import Path

import rattler

from perfstudy.plan.work import ENVIRONMENT_READY


async def _create(prefix: Path, channels: list[str], packages: list[str]) -> None:
    records = await rattler.solve(channels, packages, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, target_prefix=prefix, show_progress=False)
    listing = sorted(f"{record.name.normalized} {record.version}\n" for record in records)
    (prefix / ENVIRONMENT_READY).write_text("".join(listing))


def main(prefix: Path, channels: list[str], packages: list[str]) -> str:
    """Create the environment unless it exists. Return an error message if that fails."""
    if any(letter.isspace() for letter in str(prefix)):
        return f"error: compiler wrappers fail on paths with spaces, such as {prefix}. Change XDG_CACHE_HOME."
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with prefix.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # another store may want the same environment
        if not (prefix / ENVIRONMENT_READY).exists():
            shutil.rmtree(prefix, ignore_errors=True)
            try:
                asyncio.run(_create(prefix, channels, packages))
            except Exception as error:  # rattler's errors share no base class
                return f"error: {' '.join(str(error).split())}"
    print((prefix / ENVIRONMENT_READY).read_text(), end="", flush=True)
    return ""


if __name__ == "__main__":
    problem = main(Path(sys.argv[1]), sys.argv[2].split(","), sys.argv[3:])
    print(problem, file=sys.stderr, flush=True)
    os._exit(bool(problem))  # rattler's threads sometimes crash a normal interpreter shutdown
