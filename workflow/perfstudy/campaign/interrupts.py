"""Turning signals, and a `cancel` from another process, into one orderly stop."""

import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

import psutil


class Interrupts:
    def __init__(self) -> None:
        self.received: set[int] = set()
        self._over = threading.Event()
        self._sweeper = threading.Thread(target=self._end_local_steps, daemon=True)

    @property
    def cancels_jobs(self) -> bool:
        """Only Ctrl-C does. After a lost connection the jobs go on, and the next driver finds them."""
        return signal.SIGINT in self.received

    def arm(self) -> None:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
                signal.signal(number, self._handle)

    def watch(self, asked_to_stop: Callable[[], bool]) -> None:
        def wait() -> None:
            while not self._over.wait(0.5):
                if asked_to_stop():
                    return self.stop(signal.SIGINT)
            return None

        threading.Thread(target=wait, daemon=True).start()

    def stop(self, number: int = signal.SIGTERM) -> None:
        """From any thread."""
        signal.pthread_kill(threading.main_thread().ident or 0, number)

    def await_local_steps(self) -> None:
        """From here on, signals are only noted."""
        self._over.set()
        if self._sweeper.is_alive():
            self._sweeper.join()

    def _handle(self, number: int, _frame: object) -> None:
        first = not self.received
        self.received.add(number)
        if number == signal.SIGHUP:  # the terminal is gone, and writing to it would fail
            for stream in (sys.__stdout__, sys.__stderr__):
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno() if stream else 1)
        if first and not self._over.is_set():
            self._sweeper.start()
            raise KeyboardInterrupt

    def _end_local_steps(self) -> None:
        """Again and again, since Snakemake may be just about to start one more."""
        while _ask_supervisors_to_end() or not self._over.is_set():
            threading.Event().wait(0.05)


def _ask_supervisors_to_end() -> bool:
    """They share our process group. Each ends its own step and records why."""
    found = False
    for child in psutil.Process().children(recursive=True):
        with suppress(ProcessLookupError, psutil.Error):
            if (
                os.getpgid(child.pid) == os.getpgrp()
                and child.name() == "bash"
                and child.status() != "zombie"
            ):
                child.terminate()
                found = True
    return found
