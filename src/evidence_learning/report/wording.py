"""Numbers and lists, as they stand in a sentence."""

from collections.abc import Iterable

import numpy as np
import pandas as pd


def counted(count: int, noun: str) -> str:
    """As in "1 trial" and "9,600 trials"."""
    return f"{count:,} {noun}{'s' * (int(count) != 1)}"


def listed(items: Iterable[object]) -> str:
    """As in "a, b and c"."""
    *others, last = map(str, items)
    return f"{', '.join(others)} and {last}" if others else last


def rounded(value: float, *, signed: bool = False) -> str:
    """Two significant digits, or three from 1 upward."""
    digits = 3 if abs(value) >= 1 else 2
    text = np.format_float_positional(value, digits, fractional=False, trim="-", sign=signed)
    return text.replace("-", "\N{MINUS SIGN}")


def p_text(p: float) -> str:
    """As in "p = 0.016". A value just under 0.05 is not rounded up to it."""
    return "p < 0.001" if p < 0.001 else f"p = {p:.4g}" if 0.0495 <= p < 0.05 else f"p = {p:.2g}"


def uncertainty(low: float, high: float, p_adjusted: float = np.nan) -> str:
    """The bracket after an estimate, with a space before it. Empty if nothing is known."""
    parts = [] if pd.isna(low) else [f"95% interval {rounded(low)} to {rounded(high)}"]
    parts += [] if pd.isna(p_adjusted) else [f"corrected {p_text(p_adjusted)}"]
    return f" ({'; '.join(parts)})" if parts else ""
