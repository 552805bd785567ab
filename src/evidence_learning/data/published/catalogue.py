"""Published data that a config cannot describe by itself."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from evidence_learning.data.published.keung import keung_records
from evidence_learning.data.published.psytrax import fetch_mice, read_mice
from evidence_learning.data.readers.formats import read_cells


class Published(NamedTuple):
    """How to get a data set's files, and how to read them."""

    fetch: Callable[[], list[Path]]
    read: Callable[[list[Path]], pd.DataFrame]


def _fetch_keung() -> list[Path]:
    from evidence_learning.data.published.osf import fetch_from_project  # slow to load

    return [fetch_from_project("37yk8", "keung2019/regs.mat", keung_records)]


PUBLISHED = {
    "keung2019": Published(_fetch_keung, lambda files: read_cells(files[0], ["choice"])),
    "psytrax-mice": Published(fetch_mice, read_mice),
}
