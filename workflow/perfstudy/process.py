"""What each of our programs does as it starts."""

import atexit
import gc
import io
import os
import pwd
import sys
import tempfile
import warnings
from importlib import import_module


def _name_of_user() -> str:
    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        return str(os.getuid())


def prepare() -> None:
    # Plans and imports make many objects that live to the end. Searching them for garbage is slow.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    # Login nodes cap a user's threads, and numpy would start one for each core. Steps set their own count.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Containers often run under a user id without a name, for which Python's look-ups raise.
    os.environ.setdefault("LOGNAME", os.environ.get("USER") or _name_of_user())
    if os.path.expanduser("~") == "~":  # noqa: PTH111
        os.environ["HOME"] = tempfile.gettempdir()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # the locale may lack some of our letters


def import_without(module: str, *optional: str) -> None:
    """Import a library as if some of its optional parts, which are slow to import, were not installed."""
    hidden = {name: None for name in optional if name not in sys.modules}
    sys.modules.update(hidden)  # type: ignore[arg-type]
    try:
        with warnings.catch_warnings(action="ignore"):
            import_module(module)
    finally:
        for name in hidden:
            del sys.modules[name]
