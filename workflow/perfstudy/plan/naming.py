"""Chooses a step's hash, given inputs that the first release left out of it.

A step without such inputs keeps that release's hash. So does one whose result was stored by that release:
its record then gets a note of the inputs, by which a later change is seen.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress

from perfstudy.plan.steps import Outside, digest_of
from perfstudy.store import record
from perfstudy.store.layout import Attempt, Kind, Store

NOTE = "inputs"


class Names:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.unnoted: dict[Attempt, str] = {}  # results of the first release, each with the note to add

    def choose(
        self,
        kind: Kind,
        plain: str,
        outside: Outside,
        hashes: Callable[[str], Iterable[str]] = lambda digest: [digest],
        is_faulty: Callable[[Attempt], bool] = lambda _: False,
    ) -> str:
        """`hashes` gives the steps that a hash stands for. `is_faulty` rejects a result of that release."""
        extended = digest_of(step=plain, inputs=outside.digest or "none")
        if any(self._store.attempts(kind, digest) for digest in hashes(extended)):
            return extended
        old = []
        for attempt in filter(None, (self._store.standing(kind, digest) for digest in hashes(plain))):
            if NOTE in attempt.record.notes:
                return plain if attempt.record[NOTE] == outside.digest else extended
            old += [attempt] * (attempt.record.ending == "ok")
        if not old:
            return extended if outside.digest else plain
        # File times say something only where the store has not been copied.
        edited = old[0].made_here and outside.edited > (old[0].record.number("started") or 0)
        if edited or is_faulty(old[0]):
            return extended
        self.unnoted |= dict.fromkeys(old, outside.digest)
        return plain


def add_notes(unnoted: dict[Attempt, str]) -> None:
    """The caller holds the machine's lock."""
    for attempt, inputs in unnoted.items():
        with suppress(OSError), (attempt.folder / record.RECORD).open("a") as file:  # it may be a colleague's
            file.write(f"{NOTE}={inputs}\n")
