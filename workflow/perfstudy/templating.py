"""The Jinja2 settings that scripts and reports share."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemBytecodeCache, FileSystemLoader, StrictUndefined
from jinja2.bccache import Bucket


class _Bytecode(FileSystemBytecodeCache):
    """Compiling templates is a seventh of a small study's time. Like Python, keep the result if we may."""

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            super().dump_bytecode(bucket)


def templates_beside(module: str, **settings: Any) -> Environment:
    """The templates in the folder `templates` beside the file `module`."""
    package = Path(module).parent
    edition = Path(module).stat().st_mtime_ns  # its settings and filters are compiled in
    return Environment(
        loader=FileSystemLoader(package / "templates"),
        bytecode_cache=_Bytecode(str(package / "__pycache__"), f"%s.{edition}.jinja"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
        **settings,
    )
