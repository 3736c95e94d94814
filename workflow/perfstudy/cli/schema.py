"""`perfstudy schema`."""

from typing import Annotated, Literal

import typer


def schema(kind: Annotated[Literal["study", "machine", "application", "tool"], typer.Argument()]) -> None:
    """Print the JSON Schema of one kind of file, for completion in an editor."""
    from perfstudy.batch.schedulers import DIALECTS
    from perfstudy.spec.schemas import schema_text

    print(schema_text(kind, DIALECTS), end="")
