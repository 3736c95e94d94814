"""All that perfstudy knows of what earlier releases stored.

No stored file is changed. Manifests and scripts are converted as they are read. A step whose hash has changed
is found by planning the study again with `FormerHashes`, and gets a line in the store's file `renamed`.
"""

import json
import os
import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

from perfstudy.spec import passwords, privacy, units
from perfstudy.spec.passwords import Passwords
from perfstudy.spec.rules import MetricNotes
from perfstudy.store.digests import Digests
from perfstudy.store.hashes import Hashes, Listing, Outside, digest_of, digest_with, of_repeat
from perfstudy.store.layout import ATTEMPT, KINDS, RENAMED, Attempt, Kind, Store, edited_at

# The columns of each table that release 0.2 did not write.
LATER_COLUMNS = {
    "runs": ["in_median"],
    "series": ["status"],
    "points": ["status"],
    "history": ["at", "status"],
}
_MANIFEST_KEYS = {"hold": "blocked", "supports": "dependencies", "series": "entries", "is_back": "is_current"}
# Release 0.2 wrote the variables of the user's shell into the scripts of some jobs.
_USERS_VARIABLES = re.compile(rb"(?ms)^export \w+=.*?(?=^ps_note inputs )")
# It left a file out of a source if the file looked like perfstudy's output.
_LIKE_OUR_OUTPUT = re.compile(
    rb"^(\S+: )?\[ *\d+/\d+\] \S|^Report: .*/report\.html$|^\S+ on \S+(: \d+ (case|run)s?\b|\n\ntoolchain )"
    rb'|\A\{\s*"builds": \{\s*"new"|\AA: .*\nB: |^Wrote .*\d+ runs? to |: perfstudy report</title>'
    rb"|\A(\xef\xbb\xbf)?machine,application,|\A\x1f\x8b",
    re.MULTILINE,
)
_NO_SUCH_STEP = "none"


def manifest(content: bytes) -> bytes:
    """Convert a manifest of format 1, which also held the study's text and settings with their secrets."""
    if re.search(rb'"format": ?(?!1\b)\d+\s*}\s*$', content[-40:]):
        return content
    try:
        found = _without_passwords(json.loads(content))
        if found.get("format", 1) != 1:
            return content
        _rename_keys(found)
        _rename_keys(found.get("sent") or {})
        for part in (*found["entries"], *found.get("dependencies", {}).values()):
            _rename_keys(part)
            for name in ("revision", "match"):
                part[name] = part.get("variables", {}).pop(f"perfstudy_{name}", "")
        found["study_text"] = privacy.public_text(found["study_text"])
        found["settings"] = privacy.public_settings(found.get("settings", []))
    except (AttributeError, KeyError, TypeError, RecursionError):
        raise ValueError("it is no manifest") from None
    return json.dumps(found | {"format": 2}).encode()


def _rename_keys(part: dict[str, Any]) -> None:
    for old in _MANIFEST_KEYS.keys() & part.keys():
        part[_MANIFEST_KEYS[old]] = part.pop(old)


def _without_passwords(part: Any) -> Any:
    if isinstance(part, dict):
        return {key: _without_passwords(value) for key, value in part.items()}
    if isinstance(part, list):
        return [_without_passwords(value) for value in part]
    return passwords.hidden(part) if isinstance(part, str) else part


def job(content: bytes) -> bytes:
    """Convert an entry of the ledger. Within a JSON text, these quotes would be escaped."""
    return content.replace(b'"tasks":', b'"records":', 1)


def metrics(context: Mapping[str, Any], rows: Mapping[tuple[str, str], Any]) -> dict[str, list[MetricNotes]]:
    """Convert a context.json of release 0.2, which left the units to the tables' `rows`."""

    def notes(application: str, name: str, is_higher: bool) -> MetricNotes:
        row = rows.get((application, name), {})
        is_stated = name in context.get("judged", {}).get(application, ())
        return MetricNotes(
            name,
            row.get("unit", ""),
            row.get("by", ""),
            is_higher or (not is_stated and units.is_rate(row.get("unit", ""))),
            states_better=is_stated,
            is_ragged=name in context.get("ragged", {}).get(application, ()),
        )

    directions = context.get("higher_is_better", {})
    return {each: [notes(each, *pair) for pair in own.items()] for each, own in directions.items()}


def in_median(run: Mapping[str, Any]) -> bool:
    """Read a row of runs.csv. Release 0.2 gave a passed run a reason only if it did not count."""
    return bool(run.get("in_median", run["status"] == "passed" and not run["reason"]))


def script(content: bytearray) -> bytes:
    """Return a step's script as it may be handed on."""
    return bytes(_USERS_VARIABLES.sub(b"", content, count=1))


def is_old(attempt: Attempt) -> bool:
    return not attempt.record["format"]


def has_unknown_steps(store: Store, planned: Container[str]) -> bool:
    """Whether it holds old attempts that the plan lacks, and that no other plan has claimed."""
    for kind in KINDS:
        for digest, names in store.hashes(kind).items():
            is_unknown = digest not in planned and names[0] not in store.renamed
            if is_unknown and (attempt := store.standing(kind, digest)) and is_old(attempt):
                return True
    return False


def claims(store: Store, steps: Iterable[tuple[Kind, str, str]]) -> dict[str, str]:
    """Take each step's kind, former hash and hash. Return the hash of each old attempt, by its folder.

    An attempt is claimed once, so a later change to an input that its release did not hash is seen.
    """
    found: dict[str, str] = {}
    for kind, former, digest in steps:
        if former not in store.hashes(kind) or (former != digest and digest in store.hashes(kind)):
            continue
        attempt = store.standing(kind, former)
        if attempt and is_old(attempt) and attempt.folder.name not in store.renamed:
            found |= {folder.name: digest for folder in store.attempts(kind, former)}
    return found


def save(store: Store) -> None:
    """Keep its claims. The caller holds the lock. What a kill or a full disk cuts off is claimed again."""
    if store.unsaved:
        with (store.folder / RENAMED).open("a", encoding="utf-8") as file:
            file.write("".join(f"\n{digest} {name}" for name, digest in store.unsaved.items()) + "\n")
        store.unsaved.clear()


def renamed_hashes(store: Store) -> dict[str, str]:
    """Return the hash that each renamed step has now, by its former one."""
    named = ((ATTEMPT.fullmatch(name), digest) for name, digest in store.renamed.items())
    return {old["hash"]: digest for old, digest in named if old and old["hash"] != digest}


def unsaved_former_hashes(store: Store) -> dict[str, str]:
    """Return the hash under which any other command still finds each step, by the one that it has now."""
    unsaved = set(store.unsaved.values())
    return {digest: old for old, digest in renamed_hashes(store).items() if digest in unsaved}


def is_of_other_inputs(store: Store, digest: str, attempt: Attempt) -> bool:
    """Whether an old attempt has this hash only because its release hashed less."""
    return store.renamed.get(attempt.folder.name, digest) != digest


def was_built_in(source: Attempt, listing: Listing | None, commands: str) -> bool:
    """Release 0.1 let builds share a source, where make could take another's product for its own."""
    if not is_old(source) or "inputs" in source.record.notes or not re.search(r"\bg?make\b", commands):
        return False
    root = source.folder / "source"
    for parent, folders, names in os.walk(root):
        folders[:] = [name for name in folders if name not in (".git", "__pycache__")]
        for path in (Path(parent, name) for name in names if not Path(parent, name).is_symlink()):
            if path.suffix == ".o" or (listing and str(path.relative_to(root)) not in listing.files):
                return True
            if os.access(path, os.X_OK | os.R_OK) and _start_of(path).startswith(b"\x7fELF"):
                return True
    return False


class FormerHashes(Hashes):
    """The hashes of releases 0.1 and 0.2. Which of two a step had depended on the store."""

    @classmethod
    def variants(cls, store: Store, digests: Digests, passwords: Passwords) -> Iterator["FormerHashes"]:
        """A tool's conflict rules may be younger than a result, and so may a saved log."""
        for has_rules, has_logs in product((True, False), repeat=2):
            yield cls(store, digests, passwords, has_rules, has_logs)

    def __init__(
        self, store: Store, digests: Digests, passwords: Passwords, has_rules: bool, has_logs: bool
    ) -> None:
        self._store, self._digests, self._has_rules, self._has_logs = store, digests, has_rules, has_logs
        self._passwords = passwords
        self._halves: dict[Listing, tuple[dict[str, str], dict[str, str]]] = {}

    def of_text(self, **parts: Any) -> str:
        return digest_with(self._passwords, parts)

    of_address = of_text

    def of_input(self, listing: Listing | None, version: str) -> str:
        return digest_of(files=self._halves_of(listing)[0]) if listing else _NO_SUCH_STEP

    def of_layer(self, parts: Mapping[str, Any], unload: Sequence[str]) -> str:
        return self.of_text(**parts, unload=unload if self._has_rules else ())

    def of_source(self, digest: str, listing: Listing | None) -> str:
        depths = self._halves_of(listing)[1] if listing else {}
        later = [listing.root / name for name in depths if listing and not name.endswith("/")]
        inputs = digest_of(files=depths) if depths else ""
        unstored = digest_of(step=digest, inputs=inputs) if inputs else digest
        return self._stored("sources", digest, inputs, 0, later, []) or unstored

    def of_step(self, kind: Kind, digest: str, outside: Outside, repeats: int = 0) -> str:
        depths = {name: own for name, each in outside.declared.items() if (own := self._halves_of(each)[1])}
        since_first = [outside.declared[name].root / file for name in depths for file in depths[name]]
        since_first += [each.root for each in outside.programs]
        beside = [each.root / name for each in outside.beside for name in each.files]
        # Release 0.2 found the first few of the programs.
        for count in reversed(range(len(outside.programs) + 1)):
            parts = {
                "files": {name: digest_of(files=own) for name, own in depths.items()},
                "scripts": [each.digest for each in outside.programs[:count]],
                "variables": outside.variables,
                "request": outside.request,
            }
            inputs = digest_of(**parts) if any(parts.values()) else ""
            since_second = [*beside, *(each.root for each in outside.programs[count:])]
            if found := self._stored(kind, digest, inputs, repeats, since_first, since_second):
                return found
        return super().of_step(kind, digest, outside)

    def _stored(
        self,
        kind: Kind,
        plain: str,
        inputs: str,
        repeats: int,
        since_first: Sequence[Path],
        since_second: Sequence[Path],
    ) -> str:
        """Return the hash under which the store has the step, or "". The paths are what each did not hash."""
        for digest in (digest_of(step=plain, inputs=inputs or "none"), plain):
            for attempt in self._attempts(kind, digest, repeats):
                unhashed = since_second
                if "inputs" not in attempt.record.notes:
                    unhashed = [*since_first, *since_second]
                elif attempt.record["inputs"] != inputs:
                    continue
                return _NO_SUCH_STEP if _was_edited_since(attempt, unhashed) else digest
        return ""

    def _attempts(self, kind: Kind, digest: str, repeats: int) -> Iterator[Attempt]:
        for each in [of_repeat(digest, repeat) for repeat in range(1, repeats + 1)] or [digest]:
            if (attempt := self._store.standing(kind, each)) and is_old(attempt):
                yield attempt

    def _halves_of(self, listing: Listing) -> tuple[dict[str, str], dict[str, str]]:
        """Return what release 0.1 hashed of a folder, and what release 0.2 added."""
        if listing not in self._halves:
            self._halves[listing] = self._split(listing)
        return self._halves[listing]

    def _split(self, listing: Listing) -> tuple[dict[str, str], dict[str, str]]:
        root, surface, depths = listing.root, {}, {f"{name}/": "" for name in listing.empty_folders}
        bytecode = [
            file for path in listing.left_out if path.name == "__pycache__" for file in path.glob("*")
        ]
        unlisted = [*(root / name for name in listing.leftovers), *bytecode]
        files = listing.files | {str(path.relative_to(root)): self._digests.of(path) for path in unlisted}
        for name in (*files, *listing.links, *listing.folders):
            path = root / name
            above = [root / parent for parent in Path(name).parents[:-1]]
            is_deep = path in listing.ignored or any(p.is_symlink() or p in listing.ignored for p in above)
            if path.is_symlink() and not is_deep:
                surface[name], is_deep = str(path.readlink()), True
            if name not in files or (is_deep and path in bytecode):
                continue
            if is_deep:
                depths[name] = files[name]
            elif self._has_logs or not _LIKE_OUR_OUTPUT.search(_start_of(path)):
                surface[name] = files[name]
        return surface, depths


def _was_edited_since(attempt: Attempt, paths: Iterable[Path]) -> bool:
    return any(is_before(attempt, edited_at([], path)) for path in paths)


def is_before(attempt: Attempt, time: float) -> bool:
    """File times say something only where the store has not been copied."""
    return attempt.made_here and time > attempt.record.started


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4096)
