"""qsub, qstat and qdel for tests, since no PBS server is packaged. It really runs the scripts.

    pbs_stand_in.py STATE_FOLDER pbs|torque qsub|qstat|qdel ARGUMENTS...

test_pbs_transcripts.py holds its answers to those of a real OpenPBS. Files in the state folder steer it:
`down`, `history`, `paused` (jobs stay queued), `cap` (the most jobs) and `NUMBER.expire` (time is up).
"""

import getopt
import getpass
import json
import re
import shlex
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

STATE, KIND, COMMAND, *ARGUMENTS = sys.argv[1:]
STATE, TORQUE = Path(STATE), KIND == "torque"
SERVER = "pbs01"
QUEUES = {
    "workq": 86400,
    "short": 600,
    "tiny": 86400,
    "acl": 86400,
    "res": 86400,
    "route": 86400,
}  # longest walltime
CORES = 16


def refuse(code, words):
    print(f"{COMMAND}: {words}", file=sys.stderr)
    sys.exit(code)


def save(job):
    (STATE / f"{job['number']}.draft").write_text(json.dumps(job))
    (STATE / f"{job['number']}.draft").replace(STATE / f"{job['number']}.job")


def jobs():
    return {path.stem: json.loads(path.read_text()) for path in sorted(STATE.glob("*.job"))}


def parsed(words):
    try:
        return getopt.getopt(words, "A:N:o:j:r:W:l:q:S:h" + ("d:n" if TORQUE else ""))
    except getopt.GetoptError as error:
        refuse(2, f"invalid option -- '{error.opt}'")


def resources_in(options):
    resources = dict(
        part.split("=", 1) for flag, value in options if flag == "-l" for part in value.split(",")
    )
    for name in resources.keys() - {
        "walltime",
        "nodes",
        "mem",
        *(() if TORQUE else ("select", "place", "ncpus")),
    }:
        refuse(187, f"Unknown resource Resource_List.{name}")
    if "select" in resources and "mem" in resources:
        refuse(5, '"-lresource=" cannot be used with "select" or "place", resource is: mem')
    for part in resources.get("nodes", "").split(":")[1:]:
        if "=" not in part and not TORQUE:
            refuse(187, f"Unknown resource: {part}")
    return resources


def qsub():
    given, (script,) = parsed(ARGUMENTS)
    text = Path(script).read_text()
    options = parsed([word for line in re.findall(r"^#PBS (.*)", text, re.M) for word in shlex.split(line)])[
        0
    ]
    resources, flags = resources_in(options + given), dict(options + given)
    queue, walltime = flags.get("-q", "workq"), resources.get("walltime", "00:05:00")
    if not re.fullmatch(r"[\w.+-]+", flags.get("-N", "job")):
        refuse(2, "illegal -N value")
    if queue not in QUEUES:
        refuse(170, "Unknown queue")
    if queue == "acl":
        refuse(159, "Unauthorized Request ")
    if queue == "res":
        refuse(39, "would exceed per-user limit on resource ncpus in queue res")
    if not re.fullmatch(r"\d+:\d\d:\d\d", walltime):
        refuse(166, "Illegal attribute or resource value Resource_List.walltime")
    seconds = sum(int(part) * unit for part, unit in zip(walltime.split(":"), (3600, 60, 1), strict=True))
    if seconds > QUEUES[queue]:
        refuse(188, "Job violates queue and/or server resource limits")
    live = [job for job in jobs().values() if job["state"] != "F"]
    if (STATE / "cap").exists() and len(live) >= int((STATE / "cap").read_text()):
        refuse(38, "would exceed queue generic's per-user limit")
    cores = int([1, *re.findall(r"(?:ncpus|ppn)=(\d+)", str(resources))][-1])
    job = {"number": len(jobs()), "name": flags.get("-N", Path(script).name), "script": script, "comment": ""}
    job |= {"state": "H" if "-h" in flags else "Q", "queue": queue, "seconds": seconds, "cores": cores}
    job |= {"log": str(Path(flags.get("-o", "log")).absolute()), "flags": flags}
    job["slots"] = int([1, *re.findall(r"(?:mpiprocs|ppn)=(\d+)", str(resources))][-1])
    if queue == "route":
        job |= {"state": "F", "comment": "Job rejected by all possible destinations"}
    elif cores > CORES:
        job["comment"] = f"Can Never Run: Insufficient amount of resource: ncpus (R: {cores} A: 16 T: 16)"
    elif (STATE / "paused").exists():
        job["comment"] = "Not Running: Queue not started."
    (STATE / f"{job['number']}.sh").write_text(text)
    save(job)
    quiet = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.DEVNULL)
    command = [sys.executable, "-S", __file__, STATE, KIND, "serve", str(job["number"])]
    subprocess.Popen(command, start_new_session=True, **quiet)
    print(f"{job['number']}.{SERVER}")


def serve():
    job = jobs()[ARGUMENTS[0]]
    if job["state"] == "F":
        return
    deleted = STATE / f"{job['number']}.deleted"
    while not deleted.exists() and (
        job["state"] == "H" or job["cores"] > CORES or (STATE / "paused").exists()
    ):
        time.sleep(0.1)
    if shell := job["flags"].get("-S"):
        Path(job["log"]).write_text(
            f"pbs_mom, exec of {shell} failed with error: No such file or directory\n"
        )
    elif not deleted.exists():
        save(job | {"state": "R", "comment": ""})
        execute(job, stop=lambda: deleted.exists() or (STATE / f"{job['number']}.expire").exists())
    save(job | {"state": "F"})
    time.sleep(10)  # the log is delivered late
    with suppress(OSError):
        (STATE / f"{job['number']}.spool").rename(job["log"])


def execute(job, stop):
    """With nothing of the submitter's environment."""
    env = {"PATH": "/usr/bin:/bin", "HOME": str(STATE), "PBS_JOBID": f"{job['number']}.{SERVER}"}
    env |= {"OMP_NUM_THREADS": str(job["cores"]), "PBS_NODEFILE": str(STATE / f"{job['number']}.nodes")}
    Path(env["PBS_NODEFILE"]).write_text("node01\n" * job["slots"])
    umask = int(job["flags"].get("-W", "umask=0077").removeprefix("umask="), 8)
    with (STATE / f"{job['number']}.spool").open("w") as spool:
        command, folder = ["bash", STATE / f"{job['number']}.sh"], job["flags"].get("-d", STATE)
        process = subprocess.Popen(
            command, cwd=folder, env=env, umask=umask, stdout=spool, stderr=spool, start_new_session=True
        )
    deadline = time.monotonic() + job["seconds"]
    while process.poll() is None and not stop() and time.monotonic() < deadline:
        time.sleep(0.05)
    if (STATE / f"{job['number']}.expire").exists():
        with (STATE / f"{job['number']}.spool").open("a") as spool:
            print("=>> PBS: job killed: walltime 40 exceeded limit 30", file=spool)
    for number in (signal.SIGTERM, signal.SIGKILL):
        subprocess.run(["pkill", f"-{int(number)}", "--session", str(process.pid)], check=False)
        with suppress(subprocess.TimeoutExpired):
            process.wait(5)
            time.sleep(0.5 * bool(process.returncode))


def known(identifiers):
    """The live jobs among these. Exits, once they are used up, with the code of the last error."""
    code = 0
    for identifier in identifiers:
        job = jobs().get(identifier.partition(".")[0])
        if job and (job["state"] != "F" or (TORQUE and (STATE / "history").exists())):
            yield job
        elif job and (STATE / "history").exists():
            advice = f"{identifier} Job has finished, use -x or -H to obtain historical job information"
            words = advice if COMMAND == "qstat" else f"Job has finished {identifier}"
            print(f"{COMMAND}: {words}", file=sys.stderr)
            code = 35
        else:
            print(f"{COMMAND}: Unknown Job Id {'Error ' * TORQUE}{identifier}", file=sys.stderr)
            code = 153
    sys.exit(code)


def qstat():
    if ARGUMENTS == ["--version"]:
        print("Version: 6.1.3" if TORQUE else "pbs_version = 23.06.06")
        return
    if ARGUMENTS == ["-Qf"]:
        for name, seconds in QUEUES.items():
            print(
                f"Queue: {name}\n    enabled = {name in ('workq', 'short', 'tiny')}\n    started = True\n"
                f"    resources_max.walltime = {seconds // 3600:02}:{seconds // 60 % 60:02}:00\n"
            )
        return
    if ARGUMENTS[:2] == ["-x", "-f"]:
        print(f"Job Id: {ARGUMENTS[2]}\n    comment = {jobs()[ARGUMENTS[2].partition('.')[0]]['comment']}\n")
        return
    if ARGUMENTS == ["-Bf"]:
        print(f"Server: {SERVER}\n    default_queue = workq\n")
        return
    assert ARGUMENTS[0] == "-f"
    live = [job for job in jobs().values() if job["state"] != "F"]  # read once: one may end meanwhile
    for job in known(ARGUMENTS[1:]) if ARGUMENTS[1:] else live:
        print(f"Job Id: {job['number']}.{SERVER}")
        fields = {"Job_Name": job["name"], "job_state": job["state"].replace("F", "C"), "queue": job["queue"]}
        fields |= {"Job_Owner": f"{getpass.getuser()}@{SERVER}"}
        fields |= {"Output_Path": f"{SERVER}:{job['log']}", "comment": job["comment"]}
        for key, value in {**fields, "Submit_arguments": job["script"]}.items():
            if value:
                print("\n\t".join(re.findall(r".{1,78}", f"    {key} = {value}")))
        print()


def qdel():
    for job in known(ARGUMENTS):
        (STATE / f"{job['number']}.deleted").touch()


if (STATE / "down").exists() and COMMAND != "serve":
    print("Connection refused", file=sys.stderr)
    refuse(255 if COMMAND == "qstat" else 162, f"cannot connect to server {SERVER} (errno=15010)")
{"qsub": qsub, "qstat": qstat, "qdel": qdel, "serve": serve}[COMMAND]()
