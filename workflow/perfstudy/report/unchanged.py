"""What `gate` says when it has nothing to measure."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement

from perfstudy.formatting import listing
from perfstudy.report import junit
from perfstudy.report.markup import markdown
from perfstudy.spec.errors import shown


@dataclass(frozen=True)
class Unchanged:
    title: str
    definitions: Sequence[Path]  # the study's YAML files that differ
    others: Sequence[Path]  # what else differs in the repository

    @property
    def sentence(self) -> str:
        sentence = "Nothing that the study reads differs, so nothing was run."
        if self.others:
            sentence += f" It does not name {listing(map(shown, self.others))}."
        if self.definitions:
            names = listing(map(shown, self.definitions))
            sentence += (
                f" Changes to {names} are not measured, since both sides would run as the study is now."
            )
        return sentence

    def as_text(self) -> str:
        return f"{self.title}\n\n{self.sentence}"

    def as_json(self) -> dict[str, object]:
        return {"cases": [], "reason": self.sentence}

    def as_markdown(self) -> str:
        return f"## {markdown(self.title)}\n\n{markdown(self.sentence)}\n"

    def as_junit(self, name: str, strict: bool) -> str:
        root = Element("testsuites", name=name)
        suite = SubElement(root, "testsuite", name=name)
        test = SubElement(suite, "testcase", classname=name, name=self.title)
        SubElement(test, "skipped", message=self.sentence)
        return junit.with_totals(root)
