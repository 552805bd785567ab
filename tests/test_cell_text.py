"""Stored numbers are spelled as a user would type them."""

import numpy as np
import pandas as pd
import pytest

from evidence_learning.data.readers.cells import as_text


@pytest.mark.parametrize(
    ("values", "dtype", "expected"),
    [
        ([-0.0, 1.0, np.nan, 0.0, 0.1], "float64", ["0", "1", "", "0", "0.1"]),
        ([0.1, 2.0, 0.1, np.nan, 3.5], "float32", ["0.1", "2", "0.1", "", "3.5"]),
        ([7, None, -1, 7, 2**60 + 1], "Int64", ["7", "", "-1", "7", str(2**60 + 1)]),
        ([True, False, True, True, False], "bool", ["True", "False", "True", "True", "False"]),
    ],
)
def test_each_number_keeps_its_row_and_its_spelling(values, dtype, expected):
    column = pd.Series(values, [5, 3, 3, 9, 1], dtype, "key")
    pd.testing.assert_series_equal(as_text(column), pd.Series(expected, column.index, "str", "key"))
