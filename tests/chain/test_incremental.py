"""A change redoes exactly what depends on it."""

import pytest

pytestmark = pytest.mark.slow

STUDY = r"""
    application:
      name: double
      source: {path: src}
      needs:
        - name: factor
          options: {factor: 2}
          build: |
            echo "build factor $factor" >> $TRACE
            mkdir $prefix/include && echo "#define FACTOR $factor" > $prefix/include/factor.h
      options: {opt: -O1}
      configure: echo "configure $opt" >> $TRACE
      build: |
        echo "build $opt" >> $TRACE
        $CC $CFLAGS $opt $source/double.c -o double
      parameters: {size: 1}
      prepare: echo "run $opt $size" >> $TRACE
      run: $build/double $size
      metrics:
        result: {pattern: 'twice: (\S+)'}
    sweep: {opt: [-O1, -O2], size: [1, 2]}
    repeats: 1
"""
SOURCE = r"""
    #include <stdio.h>
    #include <stdlib.h>
    #include <factor.h>
    int main(int argc, char **argv) { printf("once: %s\ntwice: %d\n", argv[1], FACTOR * atoi(argv[1])); }
"""


@pytest.fixture
def redo(project):
    project.write("s.yaml", STUDY)
    project.write("src/double.c", SOURCE)
    project.perfstudy("run", "s.yaml")
    assert len(project.trace(clear=True)) == 1 + 2 + 2 + 4

    def run(*arguments, code=0):
        project.perfstudy("run", "s.yaml", *arguments, code=code)
        return sorted(project.trace(clear=True))

    return run


def test_more_values_or_repeats_run_only_what_is_new(project, redo):
    assert redo() == []
    assert redo("--set", "size=[1,2,3]", "--only", "opt=-O2") == ["run -O2 3"]
    assert project.statuses() == {"passed": 5, "pending": 1}
    assert redo("--set", "repeats=2") == ["run -O1 1", "run -O1 2", "run -O2 1", "run -O2 2"]
    assert redo("--rerun", "all", "--only", "size=2") == ["run -O1 2", "run -O2 2"]


def test_a_changed_flag_redoes_what_depends_on_it_and_changing_it_back_nothing(project, redo):
    project.edit("s.yaml", "[-O1, -O2]", "[-O1, -O3]")
    assert "opt: new -O3; gone -O2" in project.perfstudy("plan", "s.yaml").out
    assert redo() == ["build -O3", "configure -O3", "run -O3 1", "run -O3 2"]
    project.edit("s.yaml", "[-O1, -O3]", "[-O1, -O2]")
    assert redo() == []
    assert {row["opt"] for row in project.rows("runs")} == {"-O1", "-O2"}


def test_a_changed_source_spares_what_it_needs_and_a_changed_need_does_not(project, redo):
    project.edit("src/double.c", "FACTOR *", "10 + FACTOR *")
    assert (
        "the source of double (src/double.c), which makes 4 runs new"
        in project.perfstudy("plan", "s.yaml").out
    )
    steps = redo()
    assert len(steps) == 8
    assert "build factor 2" not in steps
    assert redo("--set", "factor=3", "--until", "build")[:3] == ["build -O1", "build -O2", "build factor 3"]
    assert len(redo("--set", "factor=3")) == 4
    assert {row["result"].partition(".")[0] for row in project.rows("runs")} == {"13", "16"}


def test_a_case_that_the_study_no_longer_names_keeps_the_checks_of_its_experiment(project):
    def experiment(word, sizes):
        application = {"name": "app", "run": f"echo {word} $size", "checks": {"contains": word}}
        return {"application": application | {"parameters": {"size": 1}}, "sweep": {"size": sizes}}

    for sizes, command in (([2, 3], "run"), ([2], "report")):
        experiments = [experiment("small", [1]), experiment("large", sizes)]
        project.write("s.yaml", {"experiments": experiments, "repeats": 1})
        project.perfstudy(command, "s.yaml")
        assert project.statuses() == {"passed": 3}


def test_a_changed_pattern_or_check_runs_nothing_and_changes_the_tables(project, redo):
    def results():
        return sorted(float(row["result"]) for row in project.rows("runs"))

    assert results() == [2, 2, 4, 4]
    project.edit("s.yaml", "twice", "once")
    project.perfstudy("report", "s.yaml")
    assert results() == [1, 1, 2, 2]
    project.edit("s.yaml", "  metrics:", "  checks: {metric: result, below: 2}\n  metrics:")
    assert redo(code=1) == []
    assert project.statuses() == {"passed": 2, "wrong": 2}


def test_a_moved_store_keeps_its_runs_and_builds_again_only_for_a_new_one(project, redo):
    project.results.rename(project.folder / "moved")
    assert redo("--results", "moved") == []
    steps = redo("--results", "moved", "--set", "size=3", "--only", "opt=-O1")
    assert steps == ["build -O1", "build factor 2", "configure -O1", "run -O1 3"]
