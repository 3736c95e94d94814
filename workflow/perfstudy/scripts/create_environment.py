"""The command of an environment step: install conda packages, without root and without conda."""

import asyncio
import fcntl
import os
import sys
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path

import rattler
import rattler.exceptions

from perfstudy.store import files, packages


async def _solve(channels: list[str], wanted: list[str], pins: list[str]) -> list[rattler.RepoDataRecord]:
    """Keep to the pins' builds, or on another platform to their versions, as far as the channels allow."""
    solve = partial(rattler.solve, channels, wanted, virtual_packages=rattler.VirtualPackage.detect())
    if not pins:
        return await solve()
    for words in (3, 2):
        with suppress(rattler.exceptions.SolverError):
            return await solve(
                constraints=[" ".join(pin.split()[:words]).replace(" ", " ==", 1) for pin in pins]
            )
    return await solve()


async def _install(prefix: Path, channels: list[str], wanted: list[str], pins: list[str]) -> None:
    """Install what is missing or damaged. An environment that existed keeps its versions."""
    kept = ["==".join(line.split()) for line in packages.listed(prefix)]
    records = await _solve(channels, [*wanted, *kept], pins)
    with tempfile.TemporaryDirectory(dir=prefix.parent) as empty:
        # Files are linked from a cache, which can have the same damage. The second try downloads them anew.
        for cache in (None, Path(empty)):
            for listing in packages.damaged(prefix):
                listing.unlink()
            await rattler.install(records, target_prefix=prefix, cache_dir=cache, show_progress=False)
            if not packages.damaged(prefix):
                break
    lines = sorted(f"{record.name.normalized} {record.version}\n" for record in records)
    files.write(prefix / packages.READY, "".join(lines))


def main(prefix: Path, channels: list[str], wanted: list[str], pins: list[str]) -> str:
    """Create or mend the environment. Return an error message if that fails."""
    if any(letter.isspace() for letter in str(prefix)):
        return f"error: compiler wrappers fail on paths with spaces, such as {prefix}. Change XDG_CACHE_HOME."
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with prefix.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # another store may want the same environment
        if not packages.is_whole(prefix):
            try:
                asyncio.run(_install(prefix, channels, wanted, pins))
            except Exception as error:  # rattler's errors share no base class
                return f"error: {' '.join(str(error).split())}"
    print(*packages.resolved(prefix), sep="\n", flush=True)
    return ""


if __name__ == "__main__":
    split = [*sys.argv, "--"].index("--")
    problem = main(Path(sys.argv[1]), sys.argv[2].split(","), sys.argv[3:split], sys.argv[split + 1 :])
    print(problem, file=sys.stderr, flush=True)
    os._exit(bool(problem))  # rattler's threads sometimes crash a normal interpreter shutdown
