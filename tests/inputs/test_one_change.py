"""One change anywhere in a repository redoes exactly the steps that it affects, and `gate` sees it."""

import random

import pytest

pytestmark = pytest.mark.slow
_LIBRARY, _BUILD = "build lib", "build app"


class Repository:
    """A random layout, in which the time of a run is the product of one factor from each kind of input."""

    def __init__(self, chance):
        names = [*"abcdefg"]
        chance.shuffle(names)
        nested = (chance.choice(["", "deep/", "with space/"]) + name for name in names)
        self.app, self.lib, self.data, self.deck, self.script, self.docs, self.module = nested
        self.sizes = chance.sample(["s", "m", "l"], chance.choice([1, 2]))
        every_run = {f"run {size}" for size in self.sizes}
        size = chance.choice(self.sizes)
        self.affected = {
            f"{self.app}/factor": {_BUILD, *every_run},
            f"{self.lib}/factor": {_LIBRARY, _BUILD, *every_run},
            f"{self.app}/module/factor": {_BUILD, *every_run},
            f"{self.data}/{size}": {f"run {size}"},
            f"{self.deck}/factor": every_run,
            f"{self.script}/factor.sh": every_run,
            f"{self.docs}/factor": set(),
        }

    def files(self):
        files = dict.fromkeys([*self.affected, *(f"{self.data}/{size}" for size in self.sizes)], "1\n")
        del files[f"{self.app}/module/factor"]
        files[f"{self.deck}/deck.j2"] = "{% include 'factor' %}"
        files[f"{self.script}/main.sh"] = 'cat "$@" "${0%/*}/factor.sh" | awk -f "${0%/*}/product.awk" p=1'
        files[f"{self.script}/product.awk"] = '{ p *= $1 } END { print "v:", p }'
        return files

    def application(self):
        note = f"echo {_LIBRARY} >> $TRACE"
        return {
            "source": {"path": self.app},
            "needs": [
                {"name": "lib", "source": {"path": self.lib}, "build": f"{note}; cp $source/factor $prefix"}
            ],
            "build": f"echo {_BUILD} >> $TRACE; cat $source/{{,module/}}factor $lib_prefix/factor > all",
            "parameters": {"size": "s"},
            "files": {"mesh": f"{self.data}/$size", "script": f"{self.script}/main.sh"},
            "templates": {"deck": f"{self.deck}/deck.j2"},
            "prepare": "echo run $size >> $TRACE",
            "run": 'sh "$script" $build/all "$mesh" deck',
        }


@pytest.mark.parametrize("seed", range(7))
def test_a_doubled_factor(project, study, measured, commit, git, seed):
    repository = Repository(random.Random(seed))
    study({"sweep": {"size": repository.sizes}}, **repository.application())
    commit({"factor": "1\n"}, ".cache/module")
    commit(repository.files())
    git("submodule", "-q", "add", project.folder / ".cache/module", f"{repository.app}/module")
    commit()
    assert set(measured()) == {1}
    project.trace(clear=True)

    changed, affected = [*repository.affected.items()][seed]
    project.write(changed, "2\n")
    assert measured() == [2 if f"run {size}" in affected else 1 for size in repository.sizes]
    assert sorted(project.trace()) == sorted(affected)
    said = project.perfstudy(
        "gate", "s.yaml", "--against", "main", "--max-repeats", 6, code=int(bool(affected))
    ).out
    assert ("slower" if affected else "Nothing that the study reads differs") in said
