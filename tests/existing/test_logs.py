"""Studies of logs and profiles that exist already."""

import os
import shutil

import pytest

import perfstudy
from support import require

APPLICATION = {"name": "app", "metrics": {"time": {"pattern": r"time: (\S+)", "unit": "s"}}}
PATTERN = "old/{variant}/bench_{nodes}nodes_*.log"
STACKS = "".join(
    f"app 7 {n / 100:.2f}: 10000000 cpu-clock:\n\t1 solve (/app)\n\t2 main (/app)\n\n" for n in range(5)
)


def write(project, files, logs=PATTERN, **keys):
    """`files` has each log's time, or its text."""
    for name, content in files.items():
        project.write(name, content if isinstance(content, str) else f"time: {content}\n")
    project.write("s.yaml", {"application": APPLICATION, "logs": logs, **keys})


def medians(project, *names):
    return {
        tuple(row[n] for n in names): (int(row["n"]), float(row["median"])) for row in project.rows("summary")
    }


USUAL = {
    "old/a/bench_2nodes_1.log": 10,
    "old/a/bench_02nodes_2.log": 12,
    "old/a/bench_16nodes_1.log": 2,
    "old/b_c/bench_2nodes_1.log": "\ufeff\x1b[1mtime: 7\x1b[0m\r\n",
}


def test_each_file_is_a_repeat_of_the_case_that_it_spells(project, command):
    write(project, USUAL, baseline={"nodes": 2})
    (project.folder / "old/a/bench_2nodes_latest.log").symlink_to("bench_2nodes_1.log")
    assert "variant=a nodes=16: old/a/bench_16nodes_1.log" in command("plan", "s.yaml").out
    assert not project.results.exists()
    command("run", "s.yaml")
    assert [*medians(project, "variant", "nodes").items()] == [
        (("a", "2"), (2, 11)),
        (("a", "16"), (1, 2)),
        (("b_c", "2"), (1, 7)),
    ]
    tables = perfstudy.load(project.results / "s")
    assert tables["summary"]["speedup"][1] == 5.5
    assert set(tables["runs"]["log"]) == set(USUAL) and tables["runs"]["wall_time"].isna().all()
    assert '"cpu"' not in (project.results / "s/manifest.local.json").read_text(), "they are not of this host"


def test_an_edited_added_or_removed_log_shows_at_the_next_run(project, command):
    write(project, {"1.log": 1, "2.log": 2, "3.log": 3}, "{size}.log")
    command("run", "s.yaml")
    assert "0 new or changed" in command("run", "s.yaml").out
    before = (project.folder / "1.log").stat()
    write(project, {"1.log": 9, "4.log": 4}, "{size}.log")
    os.utime(project.folder / "1.log", ns=(before.st_atime_ns, before.st_mtime_ns))
    (project.folder / "2.log").unlink()
    command("report", "s.yaml")
    assert medians(project, "size") == {("1",): (1, 1), ("2",): (1, 2), ("3",): (1, 3)}
    next(project.results.glob("store/local/runs/3.log-*/log")).write_text("")  # as by a purge
    assert "3 new or changed" in command("run", "s.yaml").out
    assert medians(project, "size") == {("1",): (1, 9), ("3",): (1, 3), ("4",): (1, 4)}
    assert "No study uses 2 runs" in command("clean", "--yes").out


def test_files_that_do_not_fit_or_cannot_be_read_are_named(project, command):
    misfits = {"old/a/bench_xnodes_1.log": 1, "old/a/notes.txt": 1, "old/a/bench_0nodes_1.log": 1}
    unreadable = {"old/a/bench_2nodes_3.log": "crashed", "old/a/bench_2nodes_4.log": ""}
    write(project, USUAL | misfits | unreadable | {"old/a/bench_4nodes_1.log/inner": 1})
    (project.folder / "old/a/bench_2nodes_5.log").symlink_to("nowhere")
    os.mkfifo(project.folder / "old/a/bench_8nodes_1.log")
    (project.folder / os.fsdecode(b"old/caf\xe9")).mkdir()
    said = command("run", "s.yaml", code=1).out
    page = (project.results / "s/report.html").read_text()
    for name in (*misfits, *unreadable, "2nodes_5.log", "4nodes_1.log", "8nodes_1.log", "old/caf\ufffd"):
        assert name in said and name in page
    assert project.statuses() == {"passed": 4, "unreadable": 3}


@pytest.mark.parametrize(
    ("pattern", "keys", "names", "cases", "warning"),
    [
        ("n{size}*.log", {}, ["n100.log"], [{"size": "100"}], ""),
        ("{v}_*.log", {}, ["a_1.log", "a_b_1.log"], [{"v": "a"}], "two ways"),
        ("{v}_[0-9].log", {}, ["a_b_1.log"], [{"v": "a_b"}], ""),
        ("{v}_{w}.log", {"sweep": {"w": "b_c"}}, ["a_b_c.log"], [{"v": "a", "w": "b_c"}], ""),
        ("x/{ranks}/r{ranks}.{repeat}", {}, ["x/4/r04.1", "x/4/r8.1"], [{"ranks": "4"}], "x/4/r8.1"),
        ("x/**/{v}.log", {}, ["x/1.10.log", "x/y/z/b.log"], [{"v": "1.10"}, {"v": "b"}], ""),
        ("x/{v}/out", {}, ["x/a/out", "x/b/err"], [{"v": "a"}], "holds no out: x/b/"),
        ("{toolchain}.log", {}, ["cray.log"], [{"toolchain": "cray"}], ""),
        ("{nodes}.log", {"derived": {"ranks": "64 * nodes"}}, ["2.log"], [{"ranks": "128"}], ""),
        ("{nodes}.log", {"sweep": {"nodes": [2, 4]}}, ["2.log"], [{"nodes": "2"}], "no file has nodes=4"),
        ("{nodes}.log", {"where": "nodes > 1"}, ["1.log", "2.log"], [{"nodes": "2"}], ""),
        ("{v}.log", {"cases": [{"v": "a", "gpus": 8}]}, ["a.log", "b.log"], [{"gpus": "8"}], "b.log"),
        (
            "{machine}.log",
            {"machines": [{"name": "p"}, {"name": "q", "ssh": {"host": "q.invalid", "folder": "x"}}]},
            ["p.log", "q.log"],
            [{"machine": "p"}, {"machine": "q"}],
            "",
        ),
    ],
)
def test_how_names_are_read(project, command, pattern, keys, names, cases, warning):
    write(project, dict.fromkeys(names, 1), pattern, **keys)
    said = command("run", "s.yaml").out
    assert [{name: row[name] for name in cases[0]} for row in project.rows("runs")] == cases
    assert warning in said and ("Left out" not in said or warning)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"logs": "olde/{v}.log"}, "s.yaml:7: no file matches olde/{v}.log"),
        ({"logs": "old/{a,b}.log"}, "braces around no name"),
        ({"logs": "old/{status}.log"}, "reserved"),
        ({"logs": "old/{time}/*"}, "both a metric and a variable"),
        ({"sweep": {"size": [1, 2]}}, "several values of size"),
        ({"application": {"name": "app"}}, "logs have no wall_time"),
        ({"application": {"name": "app", "metrics": {"t": {"expr": "wall_time"}}}}, "logs have no wall_time"),
        ({"references": {"metric": "wall_time", "value": 1}}, "logs have no wall_time"),
        ({"application": [APPLICATION, APPLICATION | {"name": "two"}]}, "Write {application}"),
        ({"machines": [{"name": "p"}, {"name": "q"}]}, "Write {machine}"),
        ({"experiments": [{}, {"logs": []}]}, "Make two studies"),
        ({"search": {"budget": 2}}, "take no `search`"),
        ({"profiles": {"pref": "x"}}, 'Did you mean "perf"'),
    ],
)
def test_a_mistake_is_refused(project, command, keys, message):
    write(project, USUAL, **keys)
    assert message in command("run", "s.yaml", code=2).err
    assert not project.results.exists()


def test_a_metric_reads_a_file_beside_its_log(project, command):
    application = {"name": "app", "metrics": {"time": {"key": "time", "file": "out.json"}}}
    write(project, {"a/1.log": "", "a/out.json": '{"time": 3}'}, "{v}/*.log", application=application)
    assert "Left out" not in command("run", "s.yaml").out
    project.write("a/out.json", '{"time": 4}')
    command("run", "s.yaml")
    assert medians(project, "v") == {("a",): (1, 4)}
    project.write("a/2.log", "")
    assert "would both take their numbers from out.json" in command("run", "s.yaml", code=2).err


def test_an_edited_check_judges_the_copies_of_each_experiment(project, command):
    def experiments(limit):
        strict = {"checks": {"metric": "time", "below": limit}}
        return [{"logs": "a{size}.log"}, {"logs": "b{size}.log", "application": strict}]

    write(project, {"a1.log": 5, "b2.log": 5}, [], experiments=experiments(9))
    command("run", "s.yaml")
    write(project, {}, [], experiments=experiments(2))
    (project.folder / "b2.log").unlink()
    assert "b2.log: time is 5, not below 2" in command("report", "s.yaml", code=1).out
    assert [row["status"] for row in project.rows("runs")] == ["passed", "wrong"]


@pytest.mark.slow
def test_compare_and_history_see_a_slower_log(project, command):
    write(project, {f"{n}.log": 10 + n / 100 for n in range(5)}, "*.log")
    command("run", "s.yaml")
    shutil.copytree(project.results / "s", project.folder / "before")
    write(project, {f"{n}.log": 20 + n / 100 for n in range(5)}, "*.log")
    command("run", "s.yaml")
    command("compare", "before", "results/s", "--fail-on-regression", code=1)
    assert [row["median"] for row in project.rows("history")] == ["10.02", "20.02"]


def test_a_profile_is_one_file_of_any_name_or_all_that_spell_its_case(project, command):
    files = {
        "p/4.prof": STACKS,
        "p/2.0.perf": STACKS,
        "p/2.1.perf": STACKS,
        "p/8.prof": f"https://me:{'secret' * 20}@host",
    }
    patterns = ["p/{ranks}.prof", "p/{ranks}.{rank}.perf"]
    write(project, files | {"4.log": 1}, "{ranks}.log", profiles={"perf": patterns})
    said = command("run", "s.yaml", code=1).out
    assert "p/8.prof: cannot be read as perf's data" in said and "secret" not in said
    found = {row["ranks"]: (row["name"], float(row["seconds"])) for row in project.rows("hotspots")}
    assert found == {"2": ("solve", 0.1), "4": ("solve", 0.05)}
    assert "perf_frequency" not in project.rows("runs")[0], "nothing says how it was recorded"


@pytest.mark.parametrize(
    ("counts", "is_diagnosed"), [({"threads": 2}, True), ({}, False), ({"nodes": 2, "threads": 2}, False)]
)
def test_no_cause_is_sought_in_a_profile_that_is_unlike_its_case(project, command, counts, is_diagnosed):
    samples = ((thread, tick / 100) for thread, ticks in ((7, 200), (8, 50)) for tick in range(ticks))
    stacks = (
        f"a {t} {s:.2f}: 10000000 cpu-clock:\n\t1 f._omp_fn.0 (/a)\n\t2 main (/a)\n\n" for t, s in samples
    )
    write(project, {"a.perf": "".join(stacks)}, [], profiles={"perf": "a.perf"}, sweep=counts)
    said = command("run", "s.yaml").out
    assert ("out of balance" in said) == is_diagnosed and ("No cause is sought" in said) != is_diagnosed


@pytest.mark.slow
def test_a_raw_perf_data_gives_functions_and_loops(project, command):
    require("perf", "linux-perf")
    project.write("a.c", "float a[999];\nint main() { for (long n = 0; n < 2e8; n++) a[n % 999] += 1; }\n")
    project.call(["gcc", "-g", "a.c"])
    project.call(
        ["perf", "record", "-qBN", "--no-bpf-event", "-e", "cpu-clock", "-o", "perf.data", "./a.out"]
    )
    project.write("s.yaml", {"application": {"name": "app"}, "profiles": {"perf": "perf.data"}})
    assert "is not optimised" in command("run", "s.yaml").out
    assert project.rows("hotspots")[0]["name"] == "main"
    assert (project.rows("loops")[0]["file"], project.rows("loops")[0]["line"]) == ("a.c", "2")
