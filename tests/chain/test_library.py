"""Parts of the shared bash, in surroundings that cannot be installed for a test."""

import pytest

from perfstudy.scripts.bash import Library


@pytest.fixture
def bash(project):
    library = Library.under(project.folder / "lib")
    for path, text in library.texts().items():
        project.write(path, text)

    def run(commands):
        script = f"ps_note() {{ :; }}; ps_variables() {{ size=1; }}; source {library.extras}; {commands}"
        return project.call(["bash", "-c", script]).out

    return run


def test_a_conda_environment_is_activated_and_the_study_keeps_its_compilers_and_variables(project, bash):
    project.write("env/.perfstudy-ready", "")
    activation = "echo noise; export MPI_ROOT=$CONDA_PREFIX CC=theirs CFLAGS=-march=nocona; size=9; set -u"
    project.write("env/etc/conda/activate.d/mpi.sh", activation)
    said = bash("export CC=ours; unset CFLAGS; ps_use_conda env; echo $MPI_ROOT $CC $CFLAGS $size")
    assert said == "env ours 1\n"


def test_a_container_gets_mount_only_for_a_path_that_bind_cannot_say(project, bash):
    project.write("bin/apptainer", "#!/bin/sh\n")
    said = bash('PATH=bin:$PATH; ps_use_container image 0 /plain /a,b; echo "${_ps_inside[@]}"')
    assert '--bind /plain:/plain --mount type=bind,"source=/a,b","destination=/a,b" image' in said


@pytest.mark.slow
@pytest.mark.parametrize(("more", "job"), [({"SGE_JOB_SPOOL_DIR": "/spool"}, "42"), ({}, "")])
def test_job_id_counts_only_in_a_job_of_grid_engine(project, more, job):
    project.env |= {"JOB_ID": "42", **more}
    project.write("s.yaml", {"application": {"name": "app", "run": "true"}, "repeats": 1})
    project.perfstudy("run", "s.yaml")
    assert project.rows("runs")[0]["job_id"] == job
