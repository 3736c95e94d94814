"""Time and memory to read 100 MB of `perf script` output.

The stacks are generated. `typical` repeats a few thousand call paths, as a real program does, and `worst`
never repeats one. Each is read in a new process, whose peak memory includes the interpreter.
"""

import random
import subprocess
import sys
import tempfile
from pathlib import Path

SIZE = 100_000_000
READ = """
import resource, sys, time
from pathlib import Path
from perfstudy import readers
start = time.perf_counter()
profile = readers.read("perf", Path(sys.argv[1]))
used = resource.getrusage(resource.RUSAGE_SELF)
print(f"{time.perf_counter() - start:.1f} s wall, {used.ru_utime + used.ru_stime:.1f} s CPU,",
      f"{used.ru_maxrss * 1024 / 1e6:.0f} MB, {len(profile.stacks)} stacks")
"""


def write_stacks(file: Path, paths: int, functions: int) -> None:
    chance, written, now = random.Random(0), 0, 1000.0
    with file.open("w") as stream:
        while written < SIZE:
            path, now = random.Random(chance.randrange(paths)), now + 0.002
            frames = "".join(
                f"\t{chance.getrandbits(24):16x} solver::step_{path.randrange(functions)} (/opt/bin/solver)\n"
                for _ in range(path.randrange(5, 30))
            )
            written += stream.write(f"solver  4242 {now:12.6f}:    2004008 cpu-clock:u: \n{frames}\n")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "perf.0.stacks"
        for name, paths, functions in [("typical", 5000, 2000), ("worst", 2**60, 50_000)]:
            write_stacks(file, paths, functions)
            print(f"{name}: {subprocess.check_output([sys.executable, '-c', READ, file], text=True)}", end="")


if __name__ == "__main__":
    main()
