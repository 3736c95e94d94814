"""Exit codes, and errors as one message."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from errno import EACCES, EDQUOT, ENOSPC, EPERM, EROFS
from pathlib import Path

from perfstudy.spec.errors import InputError, shown
from perfstudy.store.lock import Busy

PASSED, NOT_PASSED, BAD_INPUT, INTERRUPTED = 0, 1, 2, 130

_FIXES = {
    **dict.fromkeys([ENOSPC, EDQUOT], "Free some space and repeat the command: finished runs are kept."),
    **dict.fromkeys([EACCES, EPERM, EROFS], "Change its permissions, or choose another --results."),
}


def explained(error: BaseException) -> tuple[int, str] | None:
    """Return the exit code and the message for an error that is no fault of ours."""
    if isinstance(error, InputError | Busy):
        return BAD_INPUT if isinstance(error, InputError) else NOT_PASSED, str(error)
    if not isinstance(error, OSError):
        return None
    place = f"{shown(Path(error.filename))}: " if error.filename else ""
    return BAD_INPUT, f"{place}{error.strerror or error}. {_FIXES.get(error.errno or 0, 'Check the path.')}"


@contextmanager
def on_errors() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        sys.exit(NOT_PASSED)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except Exception as error:
        if not (known := explained(error)):
            raise
        print(known[1], file=sys.stderr)
        sys.exit(known[0])
