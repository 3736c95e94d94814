"""Made-up studies of several shapes. Their figures are invented, and only exercise the report."""

import random
from collections import defaultdict

from perfstudy.readers import Counter, Profile, Region
from support.stores import RATE, MadeUpStudy, around, grid

MARKUP = "<script>alert(1)</script><img src=x onerror=alert(2)> | *b* [a](http://x) $\\bad{$ ]]> \x1b[31m"


def sampled(mpi=0.1, top="solve"):
    stacks = {f"main;step;{top}": 0.9 - mpi, "main;step;halo;MPI_Waitall": mpi, "main;read;parse": 0.1}
    regions = [
        Region("mpi" if "MPI" in s else "cpu", s.rpartition("step;")[2].split(";")[-1], t)
        for s, t in stacks.items()
    ]
    return Profile(tuple(regions), (), stacks)


def profile_of(stacks):
    """Each stack's leaf is a region."""
    seconds = defaultdict(float)
    for stack, own in stacks.items():
        seconds[stack.rpartition(";")[2]] += own
    return Profile(tuple(Region("cpu", *pair) for pair in seconds.items()), (), stacks)


def timed_mpi(*waits):
    """Each rank runs for a second, and waits for part of it."""
    calls = Region("mpi", "MPI_Waitall", sum(waits), 100, max(waits), waits)
    return Profile((calls,), (Counter("", "mpi_share", sum(waits) / len(waits)),), {}, float(len(waits)))


def kernel(gflops, intensity=2.0, copies=0.1, roofs=True):
    regions = (Region("gpu", "physics<double>", 1 - copies, 10), Region("copy", "host to device", copies, 4))
    point = (
        Counter(regions[0].name, "gflops_per_s", gflops),
        Counter(regions[0].name, "intensity", intensity),
    )
    limits = (Counter("DRAM", "roof_gbytes_per_s", 1000), Counter("FP64", "roof_gflops_per_s", 9000))
    return Profile(regions, point + limits * roofs)


def single(folder):
    return MadeUpStudy(folder).case(around(2.0)).results()


def scaling(folder):
    noise = random.Random(1)
    for machine, speed in (("rome", 1), ("genoa", 1.6)):
        study = MadeUpStudy(
            folder, machine=machine, baseline={"ranks": "1"}, description="How far does it scale?"
        )
        study.notes["modules"] = "gcc/13.2:openmpi/4.1.6"
        for case in grid(solver=["cg", "multigrid"], ranks=[1, 2, 4, 8, 16, 32]):
            ranks = case["ranks"]
            time = (40 / ranks + 1.5 if case["solver"] == "cg" else 18 / ranks + 0.1 * ranks**0.5) / speed
            study.case([time * noise.lognormvariate(0, 0.02) for _ in range(5)], **case)
            if ranks in (4, 32):
                study.case([time * 1.9], tool="perf", profile=sampled(ranks / 80), **case)
                waits = [ranks / 80 * noise.uniform(0.5, 1.5) for _ in range(ranks)]
                study.case([time * 1.02], tool="mpi", profile=timed_mpi(*waits), **case)
        results = study.results()
    return results


def tuning(folder):
    references = [
        {"when": {"variant": v, "columns": "262144", "block": "64"}, "value": x, "source": "a paper"}
        for v, x in (("scc", 300), ("hoist", 460), ("k-caching", 440))
    ]
    expect = [{"when": {"block": "256"}, "status": "failed", "why": "the launch bound is 128"}]
    study = MadeUpStudy(
        folder, metrics=RATE, baseline={"variant": "scc"}, references=references, expect=expect
    )
    for case in grid(
        variant=["scc", "hoist", "k-caching"], columns=[262144, 524288, 786432], block=[32, 64, 128, 256]
    ):
        rate = (
            {"scc": 300, "hoist": 340, "k-caching": 440}[case["variant"]]
            * (case["columns"] / 262144) ** 0.15
            * (case["block"] / 64) ** 0.2
        )
        status = {128: "wrong", 256: "failed"}.get(case["block"], "passed")
        study.case(around(rate, 3), status, "error: launch failure" * (status == "failed"), **case)
        if case["block"] == 64 and case["columns"] == 262144:
            study.case([rate], tool="ncu", profile=kernel(rate * 3.5, rate / 200, 0.3), **case)
    return study.results()


def categories(folder):
    study = MadeUpStudy(folder, baseline={"memory": "map"}, rank_within=["exercise"])
    for index, exercise in enumerate(["saxpy", "vecadd", "reduction", "device_routine", "jacobi"], 1):
        study.case(around(0.1 * index), exercise=exercise, memory="map")
        study.case(around(0.1 * index / (1 + index // 2), scatter=0.03), exercise=exercise, memory="unified")
    return study.results()


def failures(folder):
    """Every status, with markup wherever a user's text can be."""
    study = MadeUpStudy(
        folder, description=MARKUP, metrics={"time": {"pattern": r"^result: (\S+)", "unit": MARKUP}}
    )
    study.notes["compiler"] = MARKUP
    statuses = ["passed", "wrong", "unreadable", "failed", "timeout", "interrupted", "blocked", "pending"]
    for size, status in enumerate(statuses, 1):
        for flag in ("-O2", MARKUP, "=1+1"):
            study.case(
                around(10 - size + len(flag) / 50, 3),
                status,
                f"step 1\nerror: {MARKUP}",
                size=size,
                flag=flag,
            )
    study.case([9], tool="perf", profile=sampled(top=MARKUP.replace(";", "")), size=1, flag="-O2")
    study.case([9], "skipped", "perf_event_paranoid is 4", tool="vtune", size=1, flag="-O2")
    return study.results()


def wide(folder, cases=1000, repeats=1):
    noise, study = random.Random(2), MadeUpStudy(folder, metrics=RATE)
    for size in range(1, cases + 1):
        study.case(
            [
                (80 if size < cases / 3 else 30) * size / (size + 20) * noise.lognormvariate(0, 0.03)
                for _ in range(repeats)
            ],
            size=size,
        )
    return study.results()


def surface(folder, side=32):
    study = MadeUpStudy(folder)
    for case in grid(tile_x=range(1, side + 1), tile_y=range(1, side + 1)):
        x, y = case.values()
        study.case([1 + ((x - 12) ** 2 + (y - 8) ** 2) / 300], "failed" if x > side - 3 else "passed", **case)
    return study.results()


def write_old_files(project):
    """Made-up logs and a profile, under the names of docs/recipes.md."""
    for nodes in (1, 2, 4, 8, 16):
        project.write(f"old/gpu/bench_{nodes}nodes_1.log", f"Total time: {64 / nodes}\nFinished\n")
    project.write("old/gpu/perf.1.data", "bench 7 0.1: 10000000 cpu-clock:\n\t1 solve (/bench)\n\n")
