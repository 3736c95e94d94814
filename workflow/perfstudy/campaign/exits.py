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


@contextmanager
def on_errors() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        _leave(BAD_INPUT, str(error))
    except Busy as error:
        _leave(NOT_PASSED, str(error))
    except BrokenPipeError:
        sys.exit(NOT_PASSED)
    except OSError as error:
        place = f"{shown(Path(error.filename))}: " if error.filename else ""
        fix = _FIXES.get(error.errno or 0, "Check the path.")
        _leave(BAD_INPUT, f"{place}{error.strerror or error}. {fix}")
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)


def _leave(code: int, message: str) -> None:
    print(message, file=sys.stderr)
    sys.exit(code)
