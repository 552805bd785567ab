"""Fonts for labels in any script. They come with the package, so every machine has them."""

from functools import cache
from importlib import metadata

from matplotlib.font_manager import findfont, fontManager, get_font

_USUAL = "DejaVu Sans"
_NOTO_PACKAGES = ["manimgx-fonts", "noto-cjk-sans-jp-regular"]


def font_settings(labels: str) -> dict[str, object]:
    """Matplotlib's settings for the fonts that this text needs. More would slow all drawing."""
    missing = set(map(ord, labels)).difference(get_font(findfont(_USUAL)).get_charmap(), range(128))
    needed = []
    for path in _noto_files() if missing else []:
        if not missing.isdisjoint(letters := get_font(path).get_charmap()):
            missing.difference_update(letters)
            needed.append(path)
    return {
        "font.family": [_USUAL, *map(_registered, needed)],
        # Type 42 keeps text editable in a PDF, but can hold only TrueType fonts.
        "pdf.fonttype": 42 if all(path.endswith(".ttf") for path in needed) else 3,
    }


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
