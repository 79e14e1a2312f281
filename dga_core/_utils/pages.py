"""Filling in the templates. In HTML, every value is escaped."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

_TEMPLATES = Environment(
    loader=PackageLoader("dga_core"),
    autoescape=select_autoescape(),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def number(value: float | None) -> str:
    return "" if value is None else f"{value:z.{1 if abs(value) >= 10 else 2}f}"


_TEMPLATES.filters["number"] = number


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(**values)
