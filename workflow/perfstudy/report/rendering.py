"""The Jinja2 environment of the report's templates."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape

from perfstudy import formatting
from perfstudy.report import markup

_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=select_autoescape(["html", "xml"]),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
    auto_reload=False,
)
_TEMPLATES.filters |= {
    "counted": formatting.counted,
    "listing": formatting.listing,
    "number": formatting.number,
    "percent": formatting.percent,
    "quantity": formatting.quantity,
    "shortened": formatting.shortened,
    "times": formatting.times,
    "assignments": formatting.assignments,
    "span": lambda values, form="number": formatting.span(values, getattr(formatting, form)),
    "css": lambda fraction: f"{100 * fraction:.4g}%",
    "prose": markup.html,
    "md": markup.markdown,
}


def render(template: str, **values: object) -> str:
    return formatting.printable(_TEMPLATES.get_template(template).render(values))
