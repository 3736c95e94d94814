"""One face for a real Slurm and for the stand-in PBS and Torque, whose commands can be made to misbehave."""

import re
import shutil
import sys

from support import ROOT

_SHIM = """#!/bin/bash
real() {{ {real} "$@"; }}
echo "{role} $*" >> {folder}/calls
[[ ! -e {folder}/{role}.fault ]] || source {folder}/{role}.fault
real "$@"
"""


class Cluster:
    """Subclasses name the commands for the roles submit, query and cancel."""

    def __init__(self, project, kind, commands):
        self.project, self.kind, self.commands = project, kind, commands
        self.folder = project.folder / "cluster"
        for role, name in commands.items():
            project.write(
                f"cluster/{name}", _SHIM.format(real=self.real(name), role=role, folder=self.folder)
            )
        project.env["PATH"] = f"{self.folder}:{project.env['PATH']}"

    def machine(self, **scheduler):
        return {
            "name": "big",
            "node": {"cores": 8},
            "scheduler": {"kind": self.kind, "poll": "1s", "record_wait": "3s", **scheduler},
            "launcher": "",
            "toolchains": {"plain": {"env": {"TRACE": self.project.env["TRACE"]}}},
        }

    def fault(self, role, bash=None):
        """Bash that runs first whenever the command is called, and may call `real`. None removes it."""
        (self.folder / f"{role}.fault").unlink(missing_ok=True)
        if bash:
            self.project.write(f"cluster/{role}.draft", bash).rename(self.folder / f"{role}.fault")

    def calls(self, role):
        file = self.folder / "calls"
        return sum(line.startswith(role) for line in file.read_text().splitlines()) if file.exists() else 0

    def directly(self, name, *arguments, code=0):
        return self.project.call(["bash", "-c", f'{self.real(name)} "$@"', name, *arguments], code)

    def submit_a_stranger(self):
        script = self.project.write("stranger.sh", "#!/bin/bash\nsleep 300\n")
        return re.search(r"\d\S*", self.directly(self.commands["submit"], script).out)[0]

    def cancel(self, job):
        self.directly(self.commands["cancel"], job)


class Slurm(Cluster):
    hold, too_large = "--hold", "--time=100:00:00"
    job_name = "--job-name=mine"
    full = "echo 'sbatch: error: AssocMaxSubmitJobLimit' >&2; exit 1"

    def __init__(self, project, home):
        self._bin = home / "bin"
        project.env |= {"SLURM_CONF": str(home / "slurm.conf"), "PATH": f"{self._bin}:{project.env['PATH']}"}
        super().__init__(project, "slurm", {"submit": "sbatch", "query": "squeue", "cancel": "scancel"})
        self._earlier = set(self._jobs("all"))

    def real(self, name):
        return self._bin / name

    def _jobs(self, states):
        return self.directly("squeue", "--noheader", f"--states={states}", "--format=%i").out.split()

    def live(self):
        return self._jobs("pending,running")

    def accepted(self):
        return len(set(self._jobs("all")) - self._earlier)

    def go_down(self, down=True):
        words = "echo 'error: Unable to contact slurm controller (connect failure)' >&2; exit 1"
        for role in self.commands:
            self.fault(role, words if down else None)

    def pause(self, paused=True):
        self.directly("scontrol", "update", "PartitionName=batch", f"State={'DOWN' if paused else 'UP'}")

    def cap(self, jobs):
        """The test cluster has no accounting, which Slurm's own cap needs."""
        self.fault("submit", f"(($({self.real('squeue')} -h | wc -l) < {jobs})) || {{ {self.full}; }}")

    def expire(self, job):
        self.directly("scontrol", "update", f"JobId={job}", "EndTime=now+2")

    def forget_finished_jobs(self):
        answer = "echo 'slurm_load_jobs error: Invalid job id specified' >&2; exit 1"
        self.fault("query", f'[[ $* != *--jobs* ]] || {{ {answer}; }}; real "$@" --states=PD,R,CG; exit')

    def close(self):
        self.pause(False)
        for job in self.live():
            self.directly("scancel", job, code=None)


class Pbs(Cluster):
    hold, job_name = "-h", "-N mine"

    def __init__(self, project, kind):
        self.state = project.folder / "pbs-server"
        self.state.mkdir()
        (self.state / "history").touch()
        self.kind = kind
        self.too_large = "-l select=1:ncpus=999" if kind == "pbs" else "-l nodes=1:ppn=999"
        super().__init__(project, kind, {"submit": "qsub", "query": "qstat", "cancel": "qdel"})

    def real(self, name):
        return f"{sys.executable} -S {ROOT}/tests/batch/pbs_stand_in.py {self.state} {self.kind} {name}"

    def _switch(self, name, on):
        (self.state / name).touch() if on else (self.state / name).unlink(missing_ok=True)

    def live(self):
        return re.findall(r"Job Id: (\S+)", self.directly("qstat", "-f").out)

    def accepted(self):
        return len([*self.state.glob("*.job")])

    def go_down(self, down=True):
        self._switch("down", down)

    def pause(self, paused=True):
        self._switch("paused", paused)

    def cap(self, jobs):
        (self.state / "cap").write_text(str(jobs))

    def expire(self, job):
        self._switch(f"{job.partition('.')[0]}.expire", True)

    def forget_finished_jobs(self):
        self._switch("history", False)

    def close(self):
        self.project.close()
        shutil.rmtree(self.state, ignore_errors=True)
