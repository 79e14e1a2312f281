"""The words of `assess`'s tables, figures and methods paragraph, from catalogue.toml."""

import tomllib
from collections.abc import Iterable
from importlib.resources import files
from typing import Any

from dga_core._utils.errors import InputError

CATALOGUE = tomllib.loads(files(__package__).joinpath("catalogue.toml").read_text("utf-8"))


class Language:
    """English ("en") or Chinese ("zh"). The names in `untranslated` are the user's own."""

    def __init__(self, code: str = "en", untranslated: Iterable[str] = ()) -> None:
        if code not in ("en", "zh"):
            raise InputError(f'The language is "en" or "zh", not {code!r}.')
        self.code = code
        self.terms: dict[str, str] = dict(CATALOGUE["terms"]) if code == "zh" else {}
        for name in untranslated:
            self.terms.pop(name, None)

    def say(self, text: str, **values: Any) -> str:
        """One of the catalogue's texts, filled in."""
        return CATALOGUE["texts"][text][self.code].format(**values)

    def term(self, label: Any) -> str:
        """The name of a method, class or column. One that the catalogue lacks stays as it is."""
        return self.terms.get(str(label), str(label))

    def listed(self, labels: Iterable[Any]) -> str:
        """
        >>> Language().listed(["N", "PD", "T3"]), Language("zh").listed(["N", "PD", "T3"])
        ('N, PD and T3', '正常、局部放电和高温过热')
        """
        *most, last = map(self.term, labels)
        return self.say("list", most=self.say("comma").join(most), last=last) if most else last

    def joined(self, sentences: Iterable[str]) -> str:
        return self.say("space").join(filter(None, sentences))
