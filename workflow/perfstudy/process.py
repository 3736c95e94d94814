"""What each of our programs does first."""

import atexit
import gc
import io
import os
import pwd
import sys
import tempfile


def _name_of_user() -> str:
    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        return str(os.getuid())


def prepare() -> None:
    # Plans and imports make many objects that live to the end. Searching them for garbage is slow.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # Login nodes cap a user's threads, and numpy would start one for each core. Steps set their own count.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Containers often run under a user id without a name, for which Python's look-ups raise.
    os.environ.setdefault("LOGNAME", os.environ.get("USER") or _name_of_user())
    if os.path.expanduser("~") == "~":  # noqa: PTH111
        os.environ["HOME"] = tempfile.gettempdir()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # the locale may lack some of our letters
