"""The files that a path or a glob names."""

import glob
import hashlib
import os
from pathlib import Path

from natsort import natsorted

from evidence_learning.data.readers.limits import within_limit
from evidence_learning.data.readers.refusals import if_real
from evidence_learning.errors import InputError


def data_files(pattern: str | Path) -> list[Path]:
    """The file of that very name, or else those that match it, in natural order."""
    path = Path(pattern).expanduser()
    matches = [path] if path.is_file() else map(Path, glob.glob(str(path), recursive=True))  # noqa: PTH207 (Path.glob takes no absolute pattern)
    # Excel keeps a lock file beside a workbook that is open.
    files = natsorted(file for file in matches if file.is_file() and file.name[:2] != "~$")
    if not files:
        hint = f" For the files in that folder, write {path / '*.csv'}" if path.is_dir() else ""
        raise InputError(f"There is no file {path.absolute()}.{hint}")
    within_limit(path, "bytes", sum(file.stat().st_size for file in files))
    return files


def file_labels(files: list[Path]) -> list[str]:
    """Each file's name without its ending, or as much of its path as tells the files apart."""
    common = os.path.commonpath([file.absolute().parent for file in files])
    paths = [file.absolute().relative_to(common) for file in files]
    paths = [path.with_suffix("") if path.suffix.lower() == ".gz" else path for path in paths]
    for labels in (
        [path.stem for path in paths],
        [path.parent.as_posix() for path in paths],
        [path.with_suffix("").as_posix() for path in paths],
    ):
        if len(set(labels)) == len(files):
            return labels
    raise InputError(
        f"Two files in {common} differ only in their ending, and may hold the same trials. Give "
        "the glob an ending, as in *.csv"
    )


def refuse_copied_files(files: list[Path]) -> None:
    """A copy under a second name would count one person twice."""
    seen: dict[bytes, Path] = {}
    for file in files if len(files) > 1 else []:
        with file.open("rb") as content:
            first = seen.setdefault(hashlib.file_digest(content, "sha256").digest(), file)
        if first != file:
            raise InputError(
                f"{file} is a copy of {first}. Remove it, or leave it out with data.drop_rows. "
                + if_real("copies")
            )
