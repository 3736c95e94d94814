"""Stores written without running anything, for what needs chosen figures or thousands of runs."""

import hashlib
import json
from dataclasses import asdict
from itertools import product

from perfstudy.results.collect import collect
from perfstudy.spec.rules import Rules
from perfstudy.store import layout, manifest

DEFAULTS = {"toolchain": "gnu", "ranks": "1", "threads": "1", "gpus": "0", "nodes": "1"}
TIME = {"time": {"pattern": r"^result: (\S+)", "unit": "s"}}
RATE = {"rate": {"pattern": r"^result: (\S+)", "unit": "GB/s", "better": "higher"}}
STARTED = 1_750_000_000


def grid(**sweep):
    return [dict(zip(sweep, values, strict=True)) for values in product(*sweep.values())]


def around(value, n=5, scatter=0.01):
    """Repeats spread evenly around their median."""
    return [value * (1 + scatter * (2 * index / max(1, n - 1) - (n > 1))) for index in range(n)]


def digest(*parts):
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


class MadeUpStudy:
    """One machine's part of a study. Keywords are those of `Rules`; `rules` starts another experiment."""

    def __init__(self, results, name="demo", machine="here", node=None, description="", **rules):
        self.results_folder, self.folder = results, results / name
        self.head = {"study": name, "machine": machine, "node": node or {}, "description": description}
        self.all_rules, self.series, self.tools, self.dependencies = [], [], {}, {}
        self.notes = {"host": "node1", "cpu": "Some CPU", "load": "0.10", "compiler": "gcc 13", "modules": ""}
        self.rules(**rules)
        layout.create(results)

    def rules(self, application="app", metrics=TIME, checks=(), **more):
        checks = [{"absent": "WRONG"}, *checks]
        self.all_rules.append(Rules(application=application, metrics=metrics, checks=checks, **more))
        build = digest(application)
        self.dependencies[build] = {
            "kind": "builds",
            "label": f"the build of {application}",
            "application": application,
        }
        self._step("builds", build, "made\n", {})
        return self

    def case(self, values, status="passed", log="", notes=None, tool="none", profile=None, **variables):
        """`status` and `log` may be lists, by repeat. A value is both figure of merit and wall time."""
        application = self.all_rules[-1].application
        variables = {"toolchain": "gnu", **{k: str(v) for k, v in variables.items()}}
        variables |= {name: value for name, value in DEFAULTS.items() if name not in variables}
        statuses = [status] * len(values) if isinstance(status, str) else status
        runs = [digest(self.head["study"], application, variables, tool, n) for n in range(len(values))]
        logs = [log] * len(values) if isinstance(log, str) else log
        for run, value, state, more in zip(runs, values, statuses, logs, strict=True):
            if state in ("pending", "blocked", "skipped"):
                continue
            text = "" if state in ("unreadable", "failed") else f"result: {value!r}\n"
            ending = "ok" if state in ("passed", "wrong", "unreadable") else state
            own = {"wall_time": abs(value), "exit": int(ending != "ok"), "ending": ending, **(notes or {})}
            folder = self._step("runs", run, f"{text}{'WRONG' if state == 'wrong' else ''}\n{more}\n", own)
            if profile:
                (folder / "profile.json").write_text(f"{{}}\n{json.dumps(asdict(profile))}\n")
        if tool != "none":
            self.tools[tool] = {"reader": "perf" if profile else "none", "view": f"{tool}-view $profile/data"}
        entry = {"application": application, "variables": variables, "tool": tool, "runs": runs}
        if status in ("blocked", "skipped"):
            entry["blocked"] = {"status": status, "reason": log}
        self.series.append({**entry, "rules": len(self.all_rules) - 1, "needs": [digest(application)]})
        return self

    def save(self):
        parts = {
            "rules": self.all_rules,
            "entries": self.series,
            "tools": self.tools,
            "dependencies": self.dependencies,
        }
        file = {"study_file": f"/nowhere/{self.head['study']}.yaml", "study_text": "application: app\n"}
        manifest.write(self.results_folder, manifest.Manifest(**self.head, **file, **parts))
        return self.folder

    def results(self):
        return results_in(self.save())

    def _step(self, kind, step, log, notes):
        folder = self.results_folder / "store" / self.head["machine"] / kind / f"step-{step}"
        folder.mkdir(parents=True, exist_ok=True)
        ended = STARTED + notes.get("wall_time", 1)
        record = {"started": STARTED, "stage": "the program", "time_limit": 600, **self.notes, "ended": ended}
        record |= {"ending": "ok", **notes}
        (folder / "record").write_text("".join(f"{key}={value}\n" for key, value in record.items()))
        (folder / "log").write_text(log)
        return folder


def results_in(folder):
    return collect(folder, manifest.read_all(folder))
