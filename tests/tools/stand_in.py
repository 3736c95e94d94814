"""The profilers that cannot be installed. Each takes only its documented options, and replays real output.

    stand_in.py SAMPLES COMMAND ARGUMENTS...

`libraries` stands for those that are linked into a program, which the environment steers.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

SAMPLES, COMMAND, *ARGUMENTS = sys.argv[1:]
RANK = os.environ.get("PMI_RANK")


def parse(*flags, program=False, paths=0):
    """`-o=` takes a value, `-f=a|b` one of those, and `-o=!` is required."""
    parser = argparse.ArgumentParser(COMMAND, allow_abbrev=False)
    for flag in flags:
        name, valued, choices = flag.removesuffix("!").partition("=")
        kind = {"choices": choices.split("|") if choices else None} if valued else {"action": "store_true"}
        parser.add_argument(name, required=flag.endswith("!"), **kind)
    if program or paths:
        parser.add_argument("rest", nargs=argparse.REMAINDER if program else paths)
    return parser.parse_args(ARGUMENTS)


def run(options, dashes):
    """`dashes` says that the tool wants `--` before the program."""
    assert (options.rest[0] == "--") == dashes
    subprocess.run(options.rest[dashes:], check=True)


def replay(sample, target=None):
    if target is None:
        sys.stdout.write(Path(SAMPLES, sample).read_text())
    else:
        Path(target).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(Path(SAMPLES, sample), target)


def mark(path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).touch()


def demand(path):
    assert Path(path).exists(), f"{path} was never made"


def hpcrun():
    options = parse("-o=!", "-e=CPUTIME|gpu=amd|gpu=nvidia", "-t", program=True)
    run(options, dashes=False)
    mark(f"{options.o}/rank.hpcrun")


def hpcstruct():
    (folder,) = parse(paths=1).rest
    demand(f"{folder}/rank.hpcrun")
    mark(f"{folder}/structs")


def hpcprof():
    options = parse("-o=!", paths=1)
    demand(f"{options.rest[0]}/structs")
    for name in ("meta.db", "profile.db"):
        replay(f"hpctoolkit/v4-cpi/{name}", f"{options.o}/{name}")


def aps():
    if "--report" in ARGUMENTS:
        demand(f"{parse('--report=!').report}/stat-0._bin")
        replay("aps/2025-heart-summary.txt")
    else:
        options = parse("-r=!", program=True)
        run(options, dashes=False)
        mark(f"{options.r}/stat-{RANK or 0}._bin")


def vtune():
    if "-collect" in ARGUMENTS:
        options = parse("-collect=hotspots!", "-quiet", "-trace-mpi", "-result-dir=!", program=True)
        run(options, dashes=True)
        mark(f"{options.result_dir}{f'.node{RANK}' if RANK else ''}/data")
    else:
        form = ("-format=csv!", "-csv-delimiter=comma", "-report-output=!", "-quiet")
        options = parse("-report=hotspots|summary!", "-result-dir=!", *form)
        demand(f"{options.result_dir}/data")
        samples = {"hotspots": "adcirc-hotspots.csv", "summary": "memory-access-summary.csv"}
        replay(f"vtune/{samples[options.report]}", options.report_output)


def advisor():
    if ARGUMENTS[0].startswith("--collect"):
        options = parse(
            "--collect=survey|tripcounts!", "--flop", "--trace-mpi", "--project-dir=!", program=True
        )
        result = Path(options.project_dir, f"rank.{RANK}" if RANK else "e000")
        if options.collect == "tripcounts":
            demand(result / "survey")
        run(options, dashes=True)
        mark(result / ("flop" if options.flop else options.collect))
    else:
        form = ("--format=csv!", "--show-all-columns", "--report-output=!")
        options = parse("--report=survey|roofs!", "--project-dir=!", "--mpi-rank=", *form)
        demand(Path(options.project_dir, f"rank.{options.mpi_rank}" if options.mpi_rank else "e000", "flop"))
        replay(f"advisor/2019-{options.report}.csv", options.report_output)


def rocprof():
    options = parse("--stats!", "--hip-trace", "--timestamp=on|off", "-i=", "-o=!", program=True)
    assert options.o.endswith(".csv")
    run(options, dashes=False)
    for table in ("stats", "copy_stats", "hip_stats"):
        replay(f"rocprof/vecadd/results.{table}.csv", f"{options.o.removesuffix('.csv')}.{table}.csv")


def rocprofv3():
    traces = ("--kernel-trace", "--memory-copy-trace", "--hip-trace", "--stats")
    options = parse(*traces, "--output-format=csv!", "-i=", "-d=!", "-o=!", program=True)
    run(options, dashes=True)
    for table in ("kernel_stats", "memory_copy_stats", "hip_api_stats"):
        sample = f"rocprofv3/llama-decode/llama-q8_0-f16-kv-decode_{table}.csv"
        replay(sample, f"{options.d}/{options.o}_{table}.csv")


def nsys():
    if ARGUMENTS.pop(0) == "profile":
        quiet = ("--sample=none", "--cpuctxsw=none")
        options = parse("--trace=!", *quiet, "--mpi-impl=openmpi|mpich", "--output=!", program=True)
        run(options, dashes=False)
        mark(options.output)
    else:
        options = parse("--quiet", "--format=csv!", "--output=!", "--report=!", paths=1)
        demand(options.rest[0])
        for name in options.report.split(","):
            mark(f"{options.output}_{name}.csv")  # a report without data is an empty file
            if name in ("cuda_gpu_kern_sum", "cuda_api_sum"):
                replay(f"nsys/l20-qwen3/{name}_{name}.csv", f"{options.output}_{name}.csv")


def ncu():
    if "--import" in ARGUMENTS:
        demand(vars(parse("--import=!", "--csv!", "--page=raw", "--print-units=base"))["import"])
        replay("ncu/l20-decode-attention.csv")
    else:
        choice = ("--target-processes=all", "--kernel-name=", "--launch-skip=", "--launch-count=")
        options = parse("--clock-control=none", *choice, "--metrics=", "--export=!", program=True)
        run(options, dashes=False)
        mark(options.export)


def scorep_cc():
    instrumenting = os.environ.get("SCOREP_WRAPPER") != "off"
    assert not (instrumenting and re.search("CompilerId|CompilerABI", str(ARGUMENTS))), (
        "CMake's tests would fail"
    )
    subprocess.run(["cc", *ARGUMENTS, *["-DSCOREP"] * instrumenting], check=True)


def pat_build():
    options = parse("-o=!", "-u", "-g=", paths=1)
    Path(options.o).write_text(f'#!/bin/sh\nmkdir -p "$PAT_RT_EXPDIR_NAME"\nexec {options.rest[0]} "$@"\n')
    Path(options.o).chmod(0o755)


def pat_report():
    demand(parse(paths=1).rest[0])
    replay("craypat/sphexa-24-RUNTIME.rpt")


def kp_reader():
    for file in parse(paths="+").rest:
        demand(file)
    replay("kokkos/kernel-timer-dot.txt")


def libraries():
    env = os.environ
    if ARGUMENTS == ["instrumented"]:
        replay("scorep/cpi/profile.cubex", f"{env['SCOREP_EXPERIMENT_DIRECTORY']}/profile.cubex")
    if "libdarshan.so" in env.get("LD_PRELOAD", "") and (RANK or "DARSHAN_ENABLE_NONMPI" in env):
        today = time.strftime("%Y/%-m/%-d")
        demand(f"{env['DARSHAN_LOGPATH']}/{today}")
        replay("darshan/vpicio.darshan", f"{env['DARSHAN_LOGPATH']}/{today}/{os.getpid()}.darshan")
    if env.get("KOKKOS_TOOLS_LIBS") == env.get("KOKKOS_PROFILE_LIBRARY") == "libkp_kernel_timer.so":
        mark(file := Path(f"node-{os.getpid()}.dat").absolute())
        print(f"KokkosP: Kernel timing written to {file}")
    if spot := re.fullmatch(r'spot\(output="(.*\.cali)"(,profile\.\w+)*\)', env.get("CALI_CONFIG", "")):
        replay("caliper/example-profile.cali", spot[1])


if ARGUMENTS not in (["--version"], ["-version"]):
    globals()[COMMAND.replace("-", "_")]()
