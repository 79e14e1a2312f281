"""Finding installed fonts for any text, also those that were installed after matplotlib made its list."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cache

from matplotlib.font_manager import FontProperties, findfont, findSystemFonts, fontManager, get_font, get_font_names
from matplotlib.ft2font import FT2Font

from dga_core._utils.errors import InputError

MAIN_FONT = "DejaVu Sans"  # It comes with matplotlib.
# These are tried first. Older versions of matplotlib see only the Japanese face of Noto's collection.
_CHINESE_FONTS = ("Noto Sans CJK SC", "Microsoft YaHei", "PingFang SC", "SimHei", "Noto Sans CJK JP")
_INSTALL = (
    "For Chinese, install Noto Sans CJK: `sudo apt install fonts-noto-cjk` on Debian or Ubuntu, or from "
    "https://github.com/notofonts/noto-cjk. Noto has fonts for other scripts too."
)


def _installed_fonts() -> set[str]:
    """matplotlib lists the fonts once, and keeps that list on disk, so look for new ones."""
    for path in set(findSystemFonts()) - {font.fname for font in fontManager.ttflist}:
        with suppress(OSError, RuntimeError):  # Such as a font of bitmaps, which matplotlib cannot use.
            fontManager.addfont(path)
    return set(get_font_names())


def check_font(name: str) -> None:
    """Make an installed font usable, or refuse the name."""
    if name not in get_font_names() and name not in (installed := _installed_fonts()):
        raise InputError(
            f"The font {name!r} is not installed. Install it, or choose from: {', '.join(sorted(installed))}."
        )


def _font(name: str) -> FT2Font:
    return get_font(findfont(FontProperties(family=[name])))


def _lacking(letters: set[str], name: str) -> set[str]:
    font = _font(name)
    return {letter for letter in letters if not font.get_char_index(ord(letter))}


@cache
def _supplying(letters: frozenset[str]) -> list[str]:
    installed, missing = _installed_fonts(), set(letters)
    chosen: list[str] = []
    others = sorted(name for name in installed if not name.startswith("Last Resort"))  # That one draws the boxes.
    for name in [*filter(installed.__contains__, _CHINESE_FONTS), *others]:
        if (rest := _lacking(missing, name)) != missing:
            missing, chosen = rest, [*chosen, name]
        if not missing:
            return chosen
    raise InputError(f"No installed font can draw {''.join(sorted(missing)[:10])!r}. {_INSTALL}")


def fonts_for(text: str, font: str = MAIN_FONT) -> list[str]:
    """`font`, and then the fonts that supply the letters that it lacks. A letter that none has is an error."""
    missing = _lacking(_lacking(set(text) - {"\n"}, font), MAIN_FONT)
    return list(dict.fromkeys([font, MAIN_FONT, *(_supplying(frozenset(missing)) if missing else [])]))


def are_truetype(names: Iterable[str]) -> bool:
    """Whether all of these fonts have TrueType outlines. Noto's Chinese fonts have PostScript ones."""
    tables = [_font(name).get_sfnt_table("maxp") for name in names]
    return all(table and table["version"] == (1, 0) for table in tables)
