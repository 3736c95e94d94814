"""Hands out this host's cores to runs that share it."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from perfstudy.spec.cores import host_cores


class CorePool:
    def __init__(self) -> None:
        self._free = list(host_cores())
        self._changed = threading.Condition()

    @contextmanager
    def confined(self, count: int | None) -> Iterator[None]:
        """Confine this thread, and so what it starts, to cores that no other run has. None takes none."""
        if count is None:
            yield
            return
        with self._changed:
            self._changed.wait_for(lambda: len(self._free) >= count)
            taken, self._free = self._free[:count], self._free[count:]
        before = os.sched_getaffinity(0)
        os.sched_setaffinity(0, frozenset().union(*taken))
        try:
            yield
        finally:
            os.sched_setaffinity(0, before)
            with self._changed:
                self._free = sorted([*self._free, *taken], key=min)
                self._changed.notify_all()
