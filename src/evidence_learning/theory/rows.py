"""Rows of the theory's tables that hold single numbers."""

import pandas as pd

FINDINGS = "findings"
"""The panel whose rows are single numbers for the summary page."""


def findings(numbers: dict[str, float]) -> pd.DataFrame:
    """Named numbers."""
    return pd.DataFrame(
        {"panel": FINDINGS, "series": list(numbers), "value": list(numbers.values())}
    )
