"""The stand-in, and our reading of PBS's answers, held to what a real OpenPBS said."""

import json
import re
import shlex

import pytest

from perfstudy.batch.schedulers import pbs
from perfstudy.batch.schedulers.base import NoAnswer, Refusal
from support import sample
from support.clusters import Pbs
from support.project import wait_for


def transcript(name):
    return json.loads(sample(f"pbs/{name}.json").read_text())


def said(code, stdout, stderr):
    return code, *(re.sub(r"\d+\.pbs01", "ID", text).partition("usage:")[0] for text in (stdout, stderr))


@pytest.fixture
def server(project):
    project.write("ok.sh", "true\n")
    made = Pbs(project, "pbs")
    yield made
    made.close()


@pytest.mark.parametrize(
    ("name", "refusal"),
    [
        ("qsub-ok", None),
        ("qsub-bad-name-space", Refusal.REQUEST),
        ("qsub-bad-walltime", Refusal.REQUEST),
        ("qsub-over-limit-max-queued", Refusal.FULL),
        ("qsub-over-limit-walltime", Refusal.REQUEST),
        ("qsub-select-plus-mem", Refusal.REQUEST),
        ("qsub-torque-d", Refusal.REQUEST),
        ("qsub-torque-property", Refusal.REQUEST),
        ("qsub-unknown-queue", Refusal.QUEUE),
        ("qsub-unknown-resource", Refusal.REQUEST),
        ("server-down-qsub", Refusal.UNREACHABLE),
    ],
)
def test_a_submission(server, name, refusal):
    real = transcript(name)
    server.go_down(refusal is Refusal.UNREACHABLE)
    server.cap(int(refusal is not Refusal.FULL))
    ours = server.directly(*shlex.split(real["command"]), code=None)
    assert said(ours.code, ours.out, ours.err) == said(real["exit_code"], real["stdout"], real["stderr"])
    assert pbs.job_id(real["stdout"] + real["stderr"]) == (None if refusal else "0.pbs01")
    if refusal:
        assert pbs.refusal(real["stderr"].partition("usage:")[0]) is refusal


@pytest.mark.parametrize(
    ("name", "command", "state"),
    [
        ("qstat-json-mixed-finished-unknown", "qstat -f 0.pbs01 9.pbs01", "history"),
        ("history-off-qstat-finished", "qstat -f 0.pbs01", "forgetful"),
        ("server-down-qstat", "qstat -f 0.pbs01", "down"),
        ("qdel-finished", "qdel 0.pbs01", "history"),
        ("qdel-unknown", "qdel 9.pbs01", "history"),
    ],
)
def test_a_question_about_a_job_that_is_gone(server, name, command, state):
    real = transcript(name)
    server.directly("qsub", "ok.sh")
    wait_for(lambda: not server.live())
    server.go_down(state == "down")
    if state == "forgetful":
        server.forget_finished_jobs()
    ours = server.directly(*command.split(), code=None)
    assert said(ours.code, ours.out, ours.err) == said(real["exit_code"], "", real["stderr"])


def test_real_answers_of_qstat():
    def jobs(name, *ids, text=True):
        real = transcript(name)
        found = pbs.jobs_in(real["stdout"] * text, real["stderr"], real["exit_code"], ids)
        return {job.id: job.phase for job in found}

    ids = ("14.pbs01", "99999.pbs01", "20.pbs01")
    assert jobs("qstat-x-text-mixed", *ids) == dict(zip(ids, ["ended", "ended", "waiting"], strict=True))
    assert jobs("qstat-json-mixed-finished", "14.pbs01", text=False) == {"14.pbs01": "ended"}
    with pytest.raises(NoAnswer, match="cannot connect"):
        jobs("server-down-qstat", "14.pbs01", text=False)


def test_the_stand_in_words_a_hopeless_job_as_the_real_server_does(server):
    server.directly("qsub", "-l", "select=1:ncpus=999", "ok.sh")
    (job,) = pbs.jobs_in(server.directly("qstat", "-f").out, "", 0, None)
    assert job.phase == "never"
    assert job.reason in transcript("qstat-x-json-never-runs")["stdout"]
