"""Findings and tables that once had to be read twice, or left something out."""

import json
import re
import shlex
from html import unescape

import pytest

from perfstudy import report
from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.findings import Topic, findings_of
from perfstudy.report import terminal
from perfstudy.report.wording import lines_of
from support.examples import kernel
from support.stores import TIME, around, grid


def said(made, topic):
    return [text for own, text in lines_of(findings_of(Analysis(made.results()))) if own is topic]


def page_of(made):
    report.write(made.results())
    return (made.folder / "report.html").read_text()


def text_of(html):
    return " ".join(unescape(re.sub(r"<[^>]+>", " ", html)).split())


def section(page, start):
    return text_of(re.split("<h3|</section>", page.partition(start)[2])[0])


@pytest.fixture
def three_causes(study):
    return study().case([1, 1, 1], ["wrong", "failed", "unreadable"], log=["", "the mesh has a hole", ""])


def test_each_cause_of_a_case_has_its_finding(three_causes):
    wrong, failed, unreadable = said(three_causes, Topic.FAILURE)
    assert wrong.startswith("app is wrong in 1 of 3 repeats")
    assert failed.startswith("app fails in 1 of 3 repeats") and "the mesh has a hole" in failed
    assert unreadable.startswith("app is unreadable in 1 of 3 repeats")


def test_each_cause_of_a_case_has_its_row_and_is_in_junit(three_causes):
    cases = section(page_of(three_causes), '<section id="cases">')
    assert "wrong 1/3 failed 1/3 unreadable 1/3" in cases
    assert cases.count("Run them all again") == 3
    assert "the mesh has a hole" in cases and "a hole" in (three_causes.folder / "junit.xml").read_text()


def test_many_causes_end_with_the_rest(study):
    made = study().case([1] * 9, "failed", log=[f"cause {n}" for n in range(9)])
    assert "3 more causes, of 3 runs, in runs.csv" in text_of(page_of(made))


@pytest.mark.slow
def test_the_command_redoes_every_cause(project):
    script = "echo >>$COUNT; case $(wc -l <$COUNT) in 1) echo t 1 bad;; 2) exit 7;; 3) ;; *) echo t 1;; esac"
    application = {
        "name": "a",
        "prepare": f"COUNT={project.results.parent}/count; {script} >out",
        "run": "cat out",
        "metrics": {"t": {"pattern": r"^t (\S+)"}},
        "checks": {"absent": "bad"},
    }
    project.write("s.yaml", {"application": application})
    assert "1 wrong, 1 unreadable, 1 failed" in project.perfstudy("run", "s.yaml", code=1).out
    page = (project.results / "s/report.html").read_text()
    (command,) = set(re.findall(r'class="copy">perfstudy (run .*?)<', page))
    assert "3 runs: 3 passed" in project.perfstudy(*shlex.split(unescape(command))).out


def test_repeats_that_only_waited_did_not_escape_the_timeout(study):
    made = study().case([1, 1, 1], ["timeout", "interrupted", "interrupted"])
    (finding,) = said(made, Topic.FAILURE)
    assert finding.startswith("app times out: ") and finding.endswith("2 further repeats have yet to run.")


def test_the_terminal_counts_the_reasons_that_it_leaves_out(study, capsys):
    made = study()
    for size in range(8):
        made.case([1, 1], "failed", log=f"cause {size}", size=size)
    results = made.results()
    terminal.publish(results, results.runs, "demo")
    assert "  and 6 more runs, for 3 other reasons\n" in capsys.readouterr().out


def test_folded_findings_end_with_their_number(study):
    made = study().case([1])
    made.head["warnings"] = [f"warning {n}" for n in range(10)]
    assert said(made, Topic.WARNING)[-1].endswith("warning 5; and 4 more in findings.json.")


@pytest.mark.parametrize(("passes", "fails"), ["ab", "ba"])
def test_a_case_that_passes_on_one_machine_only_has_a_row(study, passes, fails):
    study(machine=passes).case(around(1), size=1).case(around(2), size=2).save()
    made = study(machine=fails).case(around(1), size=1).case(around(2), "failed", size=2)
    verdict = f"passes on {passes}, not on {fails}"
    row = f"machine={fails} size=2 time lower is better failed {passes} 2.00 s {verdict}"
    assert row in section(page_of(made), '<h3 id="machines">')
    assert f"1 case passes on {passes} but not on {fails}: size=2." in said(made, Topic.MACHINES)


def test_what_matters_recommends_no_wrong_case(study):
    made = study()
    for case in grid(flag=["fast", "safe", "slow"], block=[1, 2, 4]):
        seconds = {"fast": 1, "safe": 1.5, "slow": 4}[case["flag"]] * case["block"]
        made.case(around(seconds), "wrong" if seconds == 1 else "passed", **case)
    table = section(page_of(made), '<h3 id="variables">')
    assert "flag=safe" in table and "block=1" in table and "fast" not in table


@pytest.mark.slow
def test_a_search_counts_the_cases_that_are_allowed(project):
    application = {"name": "a", "parameters": {"x": 1, "y": 1}, "run": "true"}
    keys = {"sweep": {"x": [1, 2, 3], "y": [1, 2, 3]}, "where": "x <= y", "exclude": [{"x": 3}]}
    project.write("s.yaml", {"application": application, **keys, "search": {"budget": 1}, "repeats": 1})
    assert "tried 1 of 5 cases" in project.perfstudy("run", "s.yaml").out
    assert json.loads((project.results / "s/findings.json").read_text())[0]["allowed"] == 5


@pytest.mark.parametrize("last", [7, 8])
def test_a_metric_that_is_equal_in_all_cases_has_no_figure_and_no_ranking(study, last):
    errors = {"pattern": r"^errors (\S+)", "better": "lower"}
    made = study(metrics={**TIME, "errors": errors}, rank_within=["mesh"])
    for case in grid(mesh="ab", size=[1, 2, 4]):
        made.case(around(case["size"]), log=f"errors {last if case['size'] == 4 else 7}", **case)
    page = page_of(made)
    assert page.count("<h4>app: errors") == (0 if last == 7 else 3)
    assert ("errors is 7.00 in every case" in page) == (last == 7)


def test_equal_figures_of_merit_are_not_told_to_repeat(study):
    made = study().case([2, 2, 2], size=1).case([2, 2, 2], size=2)
    assert said(made, Topic.NO_WINNER) == ["time is 2.00 s in both correct cases."]


@pytest.mark.parametrize(("load", "ranks", "is_quoted"), [(4.2, 1, False), (30, 1, True), (30, 32, False)])
def test_a_load_is_quoted_only_if_the_study_cannot_have_made_it(study, load, ranks, is_quoted):
    made = study(node={"cores": 4}).case([1.0, 1.1, 1.2, 0.9, 0.95], notes={"load": load}, size=1)
    (finding,) = said(made.case(around(1), size=2, ranks=ranks), Topic.NOISE)
    assert ("load" in finding) == is_quoted


def test_a_launchers_own_refusal_is_quoted_from_its_start(study):
    rule = "-" * 74
    log = f"{rule}\nmpiexec has detected an attempt to run as root.\n\nProceed at your own risk.\n{rule}"
    (finding,) = said(study().case([1], "failed", log=log), Topic.FAILURE)
    assert finding.endswith("code 1: mpiexec has detected an attempt to run as root.")


def test_the_number_that_stands_for_a_series_says_which_it_is(study):
    made = study(metrics={"t": {"pattern": r"^(?P<n>\d) (?P<value>\d)$", "by": "n", "pick": "last"}})
    assert said(made.case([1], log="1 5\n2 7"), Topic.RESULT) == [
        "The t (last point) of app is 7.00 (one run)."
    ]


def test_one_curve_among_several_is_named(study):
    made = study(baseline={"ranks": "1"})
    for solver, seconds in (("cg", 1), ("lu", 2)):
        made.case(around(2), solver=solver, ranks=1).case(around(seconds), solver=solver, ranks=2)
    assert said(made, Topic.SCALING) == [
        "From 1 to 2 ranks, app with solver=cg speeds up 2.00×, an efficiency of 100 %."
    ]


def test_a_slowing_is_not_called_a_speed_up(study):
    made = study(baseline={"ranks": "1"}).case([1, 2, 3], ranks=1).case([1, 2.5, 4], ranks=2)
    assert "may slow to 0.800× its speed" in said(made, Topic.SCALING)[0]


def test_a_figure_of_many_names_keeps_the_extremes_and_sums_up_the_others(study):
    made = study(metrics={"t": {"pattern": r"^(?P<kernel>k\d+) (?P<value>\S+)$", "by": "kernel"}})
    for size in (1, 2):
        times = {f"k{n}": 10 + n % 50 for n in range(200)} | {"k150": 900, "k160": 1, "k175": 20 * size}
        made.case([1], log="\n".join(f"{name} {seconds}" for name, seconds in times.items()), size=size)
    figure = text_of(page_of(made).partition("<figure")[2].partition("</figure>")[0])
    assert {"k150", "k160", "k175"} < set(figure.split()) and "176 more" in figure


def test_a_roofline_counts_the_points_that_it_does_not_name(study):
    made = study()
    for size in range(1, 10):
        made.case([size], size=size).case([1], tool="ncu", profile=kernel(100 * size), size=size)
    assert "3 more points" in page_of(made)


@pytest.mark.parametrize("flags", [["-O3", "-xHost"], ["-O2", "-O3", "-xHost"]], ids=["tied", "nested"])
def test_variables_that_change_together_matter_together(study, flags):
    made = study()
    for case in grid(flags=flags, block=[16, 32]):
        compiler, seconds = ("intel", 3) if case["flags"] == "-xHost" else ("gcc", 9)
        made.case(around(seconds * (1 + case["block"] / 320)), cc=compiler, **case)
    (text,) = said(made, Topic.VARIABLES)
    assert re.search(
        r"depends on `(cc` with `flags|flags` with `cc)` \(100 % of the variation, and 3.00×", text
    )
