"""Plans, made in the tests' own process."""

from perfstudy.plan import resolving
from perfstudy.spec.load import Study


def planned(file, machine, results):
    study = Study(str(file))
    return resolving.make(study, machine, resolving.resolver_for(study, machine, results))
