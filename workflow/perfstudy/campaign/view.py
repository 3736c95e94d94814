"""The store as one round sees it."""

from collections.abc import Collection, Sequence
from functools import cache
from pathlib import Path

from perfstudy.results.collect import collect
from perfstudy.results.judge import Judge
from perfstudy.results.outcomes import Results
from perfstudy.spec.fields import Selector
from perfstudy.store.layout import Store
from perfstudy.store.manifest import Manifest
from perfstudy.store.paths import plain_path


class View:
    """It reads each listing and record once, when first asked. After steps have run, take a new one."""

    def __init__(self, folder: Path, judge: Judge, idle: Collection[str] = ()) -> None:
        """`folder` is the study's output folder. On the `idle` machines, no step is known to be running."""
        self.folder, self.judge, self._idle = folder, judge, idle
        self._stores = cache(Store)

    def store(self, machine: str) -> Store:
        """Return a machine's part of the store, under the path that scripts know it by."""
        return self._stores(plain_path(self.folder.parent), machine)

    def results(
        self, manifests: Sequence[Manifest], only: Selector | None = None, judged: bool = True
    ) -> Results:
        return collect(self.folder, manifests, only, self._idle, judged, self.judge, self._stores)
