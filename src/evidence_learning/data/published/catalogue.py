"""Published data that a config cannot describe by itself."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from evidence_learning.data.published.keung import keung_records
from evidence_learning.data.published.osf import fetch_from_project
from evidence_learning.data.published.psytrax import fetch_mice, read_mice
from evidence_learning.data.readers.formats import read_cells


class Published(NamedTuple):
    """How to get a data set's files, and how to read them."""

    fetch: Callable[[], list[Path]]
    read: Callable[[list[Path]], pd.DataFrame]


PUBLISHED = {
    "keung2019": Published(
        lambda: [fetch_from_project("37yk8", "keung2019/regs.mat", keung_records)],
        lambda files: read_cells(files[0], ["choice"]),
    ),
    "psytrax-mice": Published(fetch_mice, read_mice),
}
