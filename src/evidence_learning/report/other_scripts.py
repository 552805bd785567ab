"""Labels in scripts that a browser may have no font for, or that run from right to left."""

import io
import re
from base64 import b64encode

_BEYOND_CYRILLIC = re.compile(r"[^\W\x00-\u052f]")
_END_OF_RIGHT_TO_LEFT = re.compile(r"[\u0590-\u08ff]\w*(?=[,:;<]| \u2212?\d)")


def with_any_script(page: str) -> str:
    """The page, with the few glyphs that it needs from our fonts inside it."""
    if not _BEYOND_CYRILLIC.search(page):
        return page
    # Few pages come this far, and these are slow to load.
    from fontTools import subset, ttLib

    from evidence_learning.plots.fonts import noto_fonts

    faces = []
    for path, letters in noto_fonts(page).items():
        font, file = ttLib.TTFont(path, recalcTimestamp=False), io.BytesIO()
        subsetter = subset.Subsetter()
        subsetter.populate(unicodes=letters)
        subsetter.subset(font)
        font.save(file)
        faces.append(
            f"@font-face {{ font-family: labels; unicode-range: "
            f"{', '.join(f'U+{letter:x}' for letter in sorted(letters))}; "
            f"src: url(data:font/otf;base64,{b64encode(file.getvalue()).decode()}); }}\n"
        )
    # Without this mark, a number that follows such a label would be set on its left.
    page = _END_OF_RIGHT_TO_LEFT.sub(r"\g<0>&lrm;", page)
    return page.replace("</style>", "".join(faces) + "</style>", 1)
