"""A git repository whose program prints a chosen time."""

PROGRAM = """#!/bin/sh
echo {name} >> "$TRACE"
echo "time {seconds}.0$(($(wc -l < "$TRACE") % 3))"
echo {answer}
"""
APPLICATION = {
    "name": "app",
    "source": {"path": "repo/src"},
    "build": "sh -n $source/app && cp $source/app .",
    "run": "sh $build/app",
    "metrics": {"time": {"pattern": r"time (\S+)", "unit": "s", "better": "lower"}},
    "checks": {"contains": "right"},
}
# Its profile is the program's time, in one function.
TOOL = {
    "name": "flat",
    "reader": "pyspy",
    "process": """echo '{"shared": {"frames": [{"name": "solve", "file": "a.py"}]}, "profiles":' \\
        '[{"unit": "seconds", "samples": [[0]], "weights": [' \\
        $(sed -n 's/^time //p' $log) ']}]}' > $profile/0.json""",
}


def git(project, *arguments):
    identity = ["-c", "user.name=A", "-c", "user.email=a@example.org"]
    return project.call(["git", *identity, "-C", "repo", *arguments]).out.strip()


def edit(project, name, seconds, answer="right"):
    project.write("repo/src/app", PROGRAM.format(name=name, seconds=seconds, answer=answer))


def commit(project, name, seconds, answer="right"):
    edit(project, name, seconds, answer)
    if not (project.folder / "repo/.git").exists():
        git(project, "init", "--initial-branch=main")
    git(project, "add", ".")
    git(project, "commit", "-m", f"make {name}")
    return git(project, "rev-parse", "HEAD")
