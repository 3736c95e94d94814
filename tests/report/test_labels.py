"""One label for one value, on the terminal and in every file of a report."""

import html
import json
import random
import re
from collections import defaultdict
from xml.etree import ElementTree

import pytest

from perfstudy import report
from perfstudy.analysis.analysis import Analysis
from perfstudy.formatting import key_of, whole_of
from perfstudy.labels import Labels
from perfstudy.report import figures
from perfstudy.report.options import Options
from support import examples
from support.long_names import FLAGS, KERNEL, flag_sets, with_long_names
from support.stores import MadeUpStudy, around

WORDS = ["-O2", "-O3", "-g", "-flto=auto", "-march=znver3", "-fprofile-use", "-n 4", "-n 8", "a/b", "T<int>"]
TAGS = ["int", "float", "TagForce", "Foo<1>", "Foo<1, 2>", "(anonymous namespace)::Bar"]


def short(*values):
    labels = Labels({"x": value} for value in values)
    return [labels.value("x", value) for value in values]


@pytest.mark.parametrize(
    ("form", "parts", "expected"),
    [
        (FLAGS, ["-flto=auto -fprofile-use", ""], ["… -flto=auto -fprofile-use …", "… and no more"]),
        (FLAGS, ["-O1 -O2", "-O2 -O1"], ["… -O1 -O2 …", "… -O2 -O1 …"]),
        (
            "./solver --input meshes/wing.exo --nx 100 --ny {} -v",
            [100, 200],
            ["… --ny 100 …", "… --ny 200 …"],
        ),
        ("second_series_of_the_wing_{}_refined_twice_with_layers.exo", "ab", ["…_a_…", "…_b_…"]),
        ("{}", ["-O2", "-O3 -g"], ["-O2", "-O3 -g"]),
    ],
)
def test_a_value_is_named_by_the_words_that_differ(form, parts, expected):
    assert short(*map(form.format, parts)) == expected


def test_kernels_that_differ_late_are_named_by_that():
    names = [KERNEL.format(tag) for tag in ("TagForce", "TagEnergy")]
    assert [*map(Labels(functions=names).function, names)] == [
        f"void Kokkos::Impl::launch<…::{tag}…>(…)" for tag in ("TagForce", "TagEnergy")
    ]


def random_values(draw):
    base = draw.choices(WORDS, k=draw.randint(0, 12))
    values = set()
    for _ in range(draw.randint(2, 9)):
        words = [*base]
        for _ in range(draw.choice([0, 1, 2, 12])):
            words.insert(draw.randint(0, len(words)), draw.choice(WORDS))
        if draw.random() < 0.2:
            draw.shuffle(words)
        values.add(draw.choice("   ,").join(words) + draw.choice(["", "", "", " ", "x" * 70]))
    return sorted(values - {""})


def random_functions(draw):
    return sorted({KERNEL.format(", ".join(draw.choices(TAGS, k=draw.randint(1, 9)))) for _ in range(8)})


@pytest.mark.parametrize("kind", ["values", "functions"])
def test_random_labels_are_distinct_short_and_of_whole_words(kind):
    for seed in range(300):
        draw = random.Random(seed)
        wholes = random_values(draw) if kind == "values" else random_functions(draw)
        known = [each for each in wholes if draw.random() < 0.9]  # a history has values that are gone
        labels = Labels(({"x": each} for each in known), functions=known)
        names = [labels.value("x", each) if kind == "values" else labels.function(each) for each in wholes]
        assert len(set(names)) == len(wholes), seed
        for name, whole in zip(names, wholes, strict=True):
            assert whole_of(name).split() == whole.split() and len(name) <= 170, seed
            words = re.findall(r"[^\W_]+", re.sub(r" #\w+$|… and no more", "", name))
            assert set(words) <= set(re.findall(r"[^\W_]+", whole)), seed


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_no_label_of_a_random_report_stands_for_two_values(project, seed):
    draw = random.Random(seed)
    values, functions, made = random_values(draw), random_functions(draw), MadeUpStudy(project.results)
    for value in values:
        for size in ("s", "m"):
            made.case(
                around(draw.uniform(1, 9)), draw.choice(["passed"] * 4 + ["failed"]), x=value, size=size
            )
        made.case([1], tool="perf", profile=examples.sampled(top=draw.choice(functions)), x=value, size="s")
    findings = report.write(made.results(), Options(latex=True))
    page = (made.folder / "report.html").read_text()
    pairs = [(short, whole) for text in findings for short, whole in key_of(text).items()]
    pairs += (map(html.unescape, pair[::-1]) for pair in re.findall(r'<abbr title="(.*?)".*?>(.*?)<', page))
    for text in (page, (made.folder / "summary.md").read_text().replace("\\", "")):
        lines = html.unescape(re.sub(r"</?code>|`|^- |</p>", "", text, flags=re.M).replace("<p>", "\n"))
        pairs += re.findall(r"^(\S.*) stands for (.*?)(?:</details>)?$", lines.split("<script>")[0], re.M)

    def bare(text):
        return " ".join(text.removeprefix("x=").strip('"').split())

    meanings, names = defaultdict(set), defaultdict(set)
    for name, whole in pairs:
        meanings[bare(name)].add(bare(whole))
        names[bare(whole)].add(bare(name))
    assert meanings and all(len(own) == 1 for own in meanings.values())
    alike = [bare(each) for each in (*values, *functions)]
    assert all(len(own) <= alike.count(whole) for whole, own in names.items())


def test_a_figure_and_a_ranking_agree_although_the_first_case_fails(project):
    analysis = Analysis(with_long_names(project.results).results())
    (drawing,) = figures.figures_of(analysis)["sweeps"]
    ticks = [" ".join(tick.get_text().split()) for tick in drawing["axes"].get_yticklabels()]
    ranked = {each.case.values["flags"]: each.case.label_values["flags"] for each in analysis.estimates}
    assert ticks == [ranked[flags] for flags in flag_sets()[1:]]


def test_a_narrowed_report_keeps_the_labels(project):
    results, only = with_long_names(project.results).results(), {"flags": [flag_sets()[2]]}
    narrowed = report.write(results, Options(only=only))
    assert key_of(*narrowed)['flags="… -flto=auto -fprofile-use …"'] == f'flags="{flag_sets()[2]}"'


def test_the_terminal_and_the_summary_have_the_key(project, command):
    folder = with_long_names(project.results).save()
    line = f'flags="… -flto=auto -fprofile-use …" stands for flags="{flag_sets()[2]}"'
    assert line in command("report", "demo", code=None).out
    assert line in command("report", "demo", code=None).out  # now from the last report's notes
    assert line in (folder / "summary.md").read_text()
    assert line in command("compare", str(folder), str(folder)).out


def test_programs_get_whole_values(project, command):
    folder = with_long_names(project.results).save()
    command("report", "demo", code=None)
    tests = [test.get("name") for test in ElementTree.parse(folder / "junit.xml").iter("testcase")]
    cases = [
        each["case"]
        for each in json.loads(command("compare", str(folder), str(folder), "--json").out)["cases"]
    ]
    assert all(any(flags in name for name in names) for names in (tests, cases) for flags in flag_sets())
