"""`perfstudy clean`."""

from collections import Counter
from contextlib import ExitStack

from perfstudy.cli.parameters import RESULTS, ResultsFolder, Yes
from perfstudy.cli.text import confirmed


def clean(
    results: ResultsFolder = RESULTS,
    yes: Yes = False,
) -> None:
    """Free the disk of the steps that no study and no live job uses."""
    from perfstudy.batch.ledger import Ledger
    from perfstudy.formatting import counted, listing, size
    from perfstudy.results.loading import in_use
    from perfstudy.spec.errors import shown
    from perfstudy.store import layout, lock, unused

    results = results.expanduser().resolve()
    layout.refuse_foreign_store(results)
    layout.check_format(results)
    with ExitStack() as locks:
        steps = []
        for machine in layout.machine_folders(results):
            if lock.in_use(machine):
                print(f"Leaving {machine.name} alone: a study is running there.")
                continue
            locks.callback(lock.Lock(machine, "a clean-up").release)
            if (used := in_use(results, machine.name)) is None:
                print(
                    f"Leaving {machine.name} alone: it is reached through ssh, or was last run with --set, "
                    "and nothing here tells which steps the study's file names."
                )
                continue
            for step in unused.unused_steps(machine, used, set(Ledger(machine).submitted())):
                if added := unused.added_files(step):
                    print(f"Leaving {shown(step)} alone: its step did not write {listing(added)}.")
                else:
                    steps.append(step)
        if not steps:
            print("Nothing to remove.")
            return
        kinds = Counter(step.parent.name.removesuffix("s") for step in steps)
        what = listing((counted(count, kind) for kind, count in kinds.items()), most=4)
        print(f"No study uses {what}, of {size(sum(map(unused.size_of, steps)))}.")
        if not (yes or confirmed("Remove them for good?")):
            print("Nothing was removed.")
            return
        for step in steps:
            unused.remove(step)
        print("Removed.")
