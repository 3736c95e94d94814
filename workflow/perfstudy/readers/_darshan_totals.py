"""Print the sums of a Darshan log as JSON. This runs as a process of its own, as a bad log can crash it."""

import json
import sys
from collections import defaultdict
from typing import Any


def totals(file: str) -> dict[str, Any]:
    try:
        from darshan.backend import cffi_backend as backend
    except (ImportError, OSError, RuntimeError) as error:  # without a wheel, it needs libdarshan-util
        return {"no_library": f"darshan: {error}"}

    log = backend.log_open(file)
    if not log["handle"]:
        sys.exit("Error: its header is damaged")
    job = backend.log_get_job(log)
    modules = {}
    for module in ("POSIX", "STDIO", "MPI-IO"):
        sums: dict[str, float] = defaultdict(float)
        while record := backend.log_get_generic_record(log, module, dtype="dict"):
            for name, value in (record["counters"] | record["fcounters"]).items():
                sums[name.partition("_")[2]] += max(0, float(value))  # -1 stands for "not measured"
        if sums:
            modules[module] = sums
    listed = backend.log_get_modules(log).values()
    partial = any(module["partial_flag"] for module in listed)
    return {"ranks": job["nprocs"], "seconds": job["run_time"], "modules": modules, "partial": partial}


if __name__ == "__main__":
    print(json.dumps(totals(sys.argv[1])))
