"""What a `--rerun` still has to redo, kept on disk so that the same command goes on after an interruption."""

from pathlib import Path

from pydantic import BaseModel

from perfstudy.store.layout import Kind, Store


class Rerun(BaseModel, defer_build=True):
    request: str  # tells the same command from another
    steps: dict[str, tuple[Kind, str]]  # by hash: the kind, and the folder of the result to replace

    def remaining(self, store: Store) -> set[str]:
        def is_redone(digest: str, kind: Kind, earlier: str) -> bool:
            attempt = store.standing(kind, digest)
            return attempt is not None and attempt.folder.name != earlier

        return {digest for digest, step in self.steps.items() if not is_redone(digest, *step)}


def path_of(results: Path, study: str, machine: str) -> Path:
    return results / study / f".rerun.{machine}.json"
