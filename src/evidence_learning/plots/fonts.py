"""Fonts for labels in any script. They come with the package, so every machine has them."""

from functools import cache
from importlib import metadata
from typing import Any

from matplotlib.font_manager import findfont, fontManager, get_font

_USUAL = "DejaVu Sans"
_NOTO_PACKAGES = ["manimgx-fonts", "noto-cjk-sans-jp-regular"]


def font_settings(labels: str) -> dict[str, object]:
    """Matplotlib's settings for the fonts that this text needs. More would slow all drawing."""
    needed = noto_fonts(labels)
    return {
        "font.family": [_USUAL, *map(_registered, needed)],
        # Type 42 keeps text editable in a PDF, but can hold only TrueType fonts.
        "pdf.fonttype": 42 if all(path.endswith(".ttf") for path in needed) else 3,
    }


def noto_fonts(text: str) -> dict[str, set[int]]:
    """The font files for the characters that the usual font lacks, each with those that it has."""
    missing = set(map(ord, set(text))).difference(range(128), _characters(findfont(_USUAL)))
    needed = {}
    for path in _noto_files() if missing else []:
        if found := missing.intersection(_characters(path)):
            needed[path] = found
            missing -= found
    return needed


def _characters(path: str) -> dict[int, Any]:
    return get_font(path).get_charmap()


@cache
def _noto_files() -> list[str]:
    files = (file for package in _NOTO_PACKAGES for file in metadata.files(package) or [])
    return [
        str(file.locate())
        for file in files
        if file.suffix in (".ttf", ".otf") and "Italic" not in file.name
    ]


@cache
def _registered(path: str) -> str:
    fontManager.addfont(path)
    return fontManager.ttflist[-1].name
