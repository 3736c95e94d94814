import pytest

from support.clusters import Pbs


@pytest.fixture(params=["slurm", "pbs", "torque"])
def cluster(request, project):
    if request.param == "slurm":
        yield request.getfixturevalue("slurm")
        return
    made = Pbs(project, request.param)
    yield made
    made.close()
