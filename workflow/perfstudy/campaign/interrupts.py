"""Turning signals, and a `cancel` from another process, into one orderly stop."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import psutil


class Interrupts:
    def __init__(self) -> None:
        self.received: set[int] = set()
        self.error: Exception | None = None  # what made one of our threads stop the campaign
        self.was_asked = False  # by `cancel`, which sees to other machines itself
        self._over = threading.Event()
        self._sweeper = threading.Thread(target=self._end_local_steps, daemon=True)

    @property
    def cancels_jobs(self) -> bool:
        """Only Ctrl-C cancels jobs. After a lost connection they go on, and the next driver finds them."""
        return signal.SIGINT in self.received

    def arm(self) -> None:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1):
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
                signal.signal(number, self._handle)

    def watch(self, asked_to_stop: Callable[[], bool]) -> None:
        def wait() -> None:
            while not self._over.wait(0.5):
                if asked_to_stop():
                    self.was_asked = True
                    return _signal_main_thread(signal.SIGINT)
            return None

        threading.Thread(target=wait, daemon=True).start()

    @contextmanager
    def on_error(self) -> Iterator[None]:
        """Stop the campaign if the block raises, in any thread. Its ending then raises the error."""
        try:
            yield
        except Exception as error:
            if not self.received and not self.error:
                self.error = error
                _signal_main_thread(signal.SIGUSR1)

    def sleep(self, seconds: float) -> None:
        """Sleep in a way that an interrupt ends in any thread."""
        time.sleep(seconds)
        if self.received:
            raise InterruptedError

    def await_local_steps(self) -> None:
        """Wait for the steps that were told to end. From here on, signals are only noted."""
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
        """Keep ending steps until the campaign is over, since Snakemake may be about to start one more."""
        while _ask_supervisors_to_end() or not self._over.is_set():
            time.sleep(0.05)


def _signal_main_thread(number: int) -> None:
    signal.pthread_kill(threading.main_thread().ident or 0, number)


def _ask_supervisors_to_end() -> bool:
    """Signal the supervisors, which share our process group. Each ends its own step and records why."""
    found = False
    for child in psutil.Process().children(recursive=True):
        with suppress(ProcessLookupError, psutil.Error):
            # A supervisor that has ended has no command line. psutil checks the start time as it signals.
            if os.getpgid(child.pid) == os.getpgrp() and "--driven" in child.cmdline():
                child.terminate()
                found = True
    return found
