"""Export, import and clean."""

import gzip
import io
import json
import shutil
import tarfile

import pytest

from perfstudy.batch.ledger import Job, Ledger
from perfstudy.store.lock import Lock
from support.examples import sampled
from support.stores import MadeUpStudy, around


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def export(project, command):
    def of(name="far.tar.gz", sizes=(1, 2), status="passed", **keys):
        made = MadeUpStudy(project.folder / "far", **keys)
        for size in sizes:
            made.case(around(size, 3), status, size=size)
        made.case([1], tool="perf", profile=sampled(), size=sizes[0]).save()
        command("export", "demo", name, "--results", "far")
        shutil.rmtree(project.folder / "far")
        return project.folder / name

    return of


@pytest.mark.slow
def test_a_laptop_without_the_study_or_the_tool_reports_what_a_cluster_ran(project):
    project.perfstudy("init", "s")
    project.edit("s/study.yaml", "run: $build/sum $size", "run: $build/sum $size > out\n  finish: touch big")
    project.edit("s/study.yaml", "(\\S+)'", "(\\S+)', file: out")
    project.perfstudy("run", "s", "--set", "opt=-O0", "--set", "size=10000000", "--set", "repeats=1")
    tables = [project.rows(name) for name in ("runs", "hotspots", "builds")]
    project.perfstudy("export", "s", "small.tar.gz")
    project.perfstudy("export", "s", "raw.tar.gz", "--raw")
    for folder in ("s", "results"):
        shutil.rmtree(project.folder / folder)
    assert "Imported 2 new runs" in project.perfstudy("import", "small.tar.gz").out
    assert [project.rows(name) for name in ("runs", "hotspots", "builds")] == tables
    assert not [*project.results.rglob("big"), *project.results.rglob("gmon"), *project.results.rglob("sum")]
    assert "Imported 0 new runs" in project.perfstudy("import", "raw.tar.gz").out
    assert len([*project.results.rglob("big"), *project.results.rglob("gmon")]) == 3


def test_machines_and_cases_merge_and_nothing_is_overwritten(project, command, export):
    command("import", export(machine="east"))
    before = files_in(project.results / "store" / "east" / "runs")
    command("import", export(machine="east", sizes=(2, 3), status="failed"))
    expect = [{"when": {"machine": "east"}, "status": "wrong"}]
    command("import", export(machine="east", sizes=(1,), status="wrong", expect=expect), "--as", "west")
    assert before.items() <= files_in(project.results / "store" / "east" / "runs").items()
    rows = project.rows("runs", "demo")
    assert {(row["machine"], row["size"], row["status"]) for row in rows if row["tool"] == "none"} == {
        ("east", "1", "passed"),
        ("east", "2", "passed"),
        ("east", "3", "failed"),
        ("west", "1", "wrong"),
    }
    assert "3 wrong as expected" in command("status", "demo", "--machine", "west").out


def test_a_later_success_goes_beside_a_failure(project, command, export):
    command("import", export(status="failed"))
    command("import", export())
    assert project.statuses("demo") == {"passed": 7}
    assert len([*project.results.glob("store/here/runs/*.2")]) == 6


def test_another_computer_of_the_same_name_needs_a_new_one(project, command, export):
    command("import", export(node={"cpu_model": "one"}))
    assert "--as MACHINE" in command("import", export(node={"cpu_model": "other"}), code=2).err


def rewritten(archive, change):
    with tarfile.open(archive) as tar:
        members = {member.name: tar.extractfile(member).read() for member in tar}
    with tarfile.open(archive, "w:gz") as tar:
        for name, content in {**members, **change(members)}.items():
            member = tarfile.TarInfo(name)
            if content is None:
                member.type, member.linkname = tarfile.SYMTYPE, "../../.."
            member.size = len(content or b"")
            tar.addfile(member, io.BytesIO(content or b""))


def manifest_with(**keys):
    name = "manifest.here.json"
    return lambda members: {name: json.dumps(json.loads(members[name]) | keys).encode()}


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda _: {"export.json": b'{"format": 2}'}, "newer format 2"),
        (lambda _: {"export.json": b'{"format": 1, "bytes": 900000000000}'}, "unpacks to more than"),
        (lambda _: {"../escape": b"x"}, "outside the store"),
        (lambda _: {"here/runs/a/../../../../escape": b"x"}, "outside the store"),
        (lambda _: {"here/runs/a/link": None}, "is a link"),
        (lambda _: {"here/jobs/a/job.json": b"{}"}, "outside the store"),
        (manifest_with(study="../escape"), "manifest is damaged"),
        (manifest_with(machine=".."), "manifest is damaged"),
        (manifest_with(rules=[]), "manifest is damaged"),
    ],
)
def test_an_unsound_archive_is_refused_with_nothing_changed(project, command, export, change, words):
    archive = export()
    rewritten(archive, change)
    assert words in command("import", archive, code=2).err
    assert [*project.folder.iterdir()] == [archive]


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[:-4],
        lambda data: data[:-8] + bytes(8),
        lambda data: data[:400],
        lambda _: gzip.compress(b"x"),
    ],
)
def test_a_damaged_archive_is_refused_with_nothing_changed(project, command, export, damage):
    command("import", export(machine="first"))
    before, archive = files_in(project.results), export()
    archive.write_bytes(damage(archive.read_bytes()))
    assert "damaged" in command("import", archive, code=2).err
    assert files_in(project.results) == before


def test_export_overwrites_nothing_but_an_archive(project, command, study):
    study().case([1]).save()
    notes = project.write("notes.txt", "mine")
    assert "not an archive" in command("export", "demo", notes, code=2).err
    assert notes.read_text() == "mine"


def test_clean_asks_and_spares_other_studies_live_jobs_and_a_running_study(
    project, command, study, monkeypatch
):
    def runs():
        return {*project.results.glob("store/here/runs/*")}

    study().case([1], size=1).save()
    study(name="other").case([1], size=1).save()
    used = runs()
    study().case([1, 1], size=2)
    submitted, _ = runs() - used
    ledger = Ledger(project.results / "store" / "here")
    ledger.folder.mkdir()
    ledger.note(
        Job(token="ps-1", kind="slurm", owner="demo", queue=None, records=[str(submitted / "record")])
    )

    lock = Lock(project.results / "store" / "here", "demo")
    assert lock.take_steps()
    assert "a study is running" in command("clean", "--yes").out
    lock.release()
    for answer, left in (("", 4), ("n\n", 4), ("y\n", 3)):
        monkeypatch.setattr("sys.stdin", io.StringIO(answer))
        assert "No study uses 1 run" in command("clean").out
        assert len(runs()) == left
    assert runs() == {*used, submitted}
