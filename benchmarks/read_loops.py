"""Time and memory to find the loops of 100,000 samples in a binary of 200 MB.

The binary is linked from copies of one generated object, mostly debugging information as in a real program.
The samples are generated too, and fall in 2,000 functions.
"""

import random
import subprocess
import sys
import tempfile
from pathlib import Path

SIZE, SAMPLES, FUNCTIONS = 200_000_000, 100_000, 100
READ = """
import resource, sys, time
from pathlib import Path
from perfstudy import readers
start = time.perf_counter()
loops = readers.read("perf", Path(sys.argv[1])).loops
own, tools = (resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
print(f"{time.perf_counter() - start:.1f} s, {own.ru_maxrss / 1e3:.0f} MB and {tools.ru_maxrss / 1e3:.0f} MB",
      f"for binutils; {len(loops)} loops, {sum(bool(each.places and each.flags) for each in loops)} placed")
"""


def build(folder: Path) -> Path:
    fields = " ".join(f"double field_{number};" for number in range(100))
    functions = (
        f"struct s{n} {{ {fields} }};\nvoid f{n}(struct s{n} *p, int n) {{\n"
        "for (int i = 0; i < n; i++) p[i].field_1 += p[i].field_2 * 3; }\n"
        for n in range(FUNCTIONS)
    )
    (folder / "part.c").write_text("".join(functions))
    (folder / "main.c").write_text("int main(void) {}\n")
    subprocess.run(["gcc", "-g", "-O2", "-c", "part.c"], cwd=folder, check=True)
    parts: list[str] = []
    subprocess.run(["gcc", "main.c", "part.o", "-o", "one"], cwd=folder, check=True)
    for number in range(SIZE // ((folder / "one").stat().st_size - 20_000)):
        parts.append(f"part{number}.o")
        command = ["objcopy", f"--prefix-symbols=p{number}_", "part.o", parts[-1]]
        subprocess.run(command, cwd=folder, check=True)
    subprocess.run(["gcc", "main.c", *parts, "-o", "program"], cwd=folder, check=True)
    return folder / "program"


def write_samples(program: Path) -> None:
    chance, rows = random.Random(0), subprocess.check_output(["nm", "-S", program], text=True).splitlines()
    hot = chance.sample([row.split() for row in rows if " T p" in row], 2000)
    weights = [1 / rank for rank in range(1, len(hot) + 1)]
    stacks, addresses = [], []
    for number, (address, size, _, name) in enumerate(chance.choices(hot, weights, k=SAMPLES)):
        offset = chance.randrange(int(size, 16))
        frame = f"\t{int(address, 16) + offset:x} {name}"
        stacks.append(f"program 1 {number / 500:.6f}: 2000000 cpu-clock:\n{frame} ({program})\n\n")
        addresses.append(f" 2000000 cpu-clock:\n{frame}+{offset:#x} ({program})\n\n")
    program.with_name("perf.0.stacks").write_text("".join(stacks))
    program.with_name("perf.0.addresses").write_text("".join(addresses))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_samples(program := build(Path(folder)))
        figures = subprocess.check_output([sys.executable, "-c", READ, folder], text=True)
        print(f"{program.stat().st_size / 1e6:.0f} MB: {figures}", end="")


if __name__ == "__main__":
    main()
