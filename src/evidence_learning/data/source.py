"""Where a study's trials come from."""

from pathlib import Path, PurePath
from typing import Self

from pydantic import Field, field_validator, model_validator

from evidence_learning.data.published.catalogue import PUBLISHED
from evidence_learning.data.published.download import cache_folder, download
from evidence_learning.data.readers.files import data_files
from evidence_learning.data.readers.layout import Layout
from evidence_learning.data.readers.read import read_recording
from evidence_learning.data.recording import Recording
from evidence_learning.errors import suggest
from evidence_learning.settings import Settings

_FOR_PUBLISHED = {"keep_rows", "drop_rows", "keep_columns", "accept", "feedback"}


class Download(Settings):
    """A file with a fixed address and digest."""

    url: str = Field(pattern="^https?://")
    sha256: str = Field(pattern="^[0-9a-f]{64}$")
    cached_as: str

    @field_validator("cached_as")
    @classmethod
    def _is_in_the_cache(cls, name: str) -> str:
        if PurePath(name).is_absolute() or ".." in PurePath(name).parts or not PurePath(name).name:
            raise ValueError("give a file's path within the cache folder, such as lab/trials.csv")
        return name


class DataSettings(Layout):
    """Where the trials come from and how to read them. Without this section, they are simulated."""

    path: str | None = Field(default=None, min_length=1)
    """Your data file or a glob such as `data/*.csv`, relative to the folder that you run in. It
    overrides `download` and `published`."""
    download: Download | None = None
    """A file to download on first use: its `url`, its `sha256`, and its path in the cache folder,
    `cached_as`."""
    published: str | None = None
    """`keung2019` or `psytrax-mice`, which have download code of their own."""
    credit: str | None = None
    """How the summary names the data. `null` gives the file's name."""

    @model_validator(mode="after")
    def _is_known(self) -> Self:
        if self.published is not None and self.published not in PUBLISHED:
            raise ValueError(
                f"unknown data '{self.published}'. {suggest(self.published, PUBLISHED)}"
            )
        changed = self.model_dump(include=set(Layout.model_fields), exclude_defaults=True)
        if self._is_published and (idle := sorted(changed.keys() - _FOR_PUBLISHED)):
            raise ValueError(f"'{idle[0]}' has no effect on published data. Remove it.")
        return self

    @property
    def _is_published(self) -> bool:
        return bool(self.published) and not (self.path or self.download)

    @property
    def simulated(self) -> bool:
        """Whether no data are named."""
        return not (self.path or self.download or self.published)

    def files(self) -> list[Path]:
        """The raw files, downloaded first if need be."""
        if self.path:
            return data_files(self.path)
        if pinned := self.download:
            return [download(pinned.url, pinned.sha256, cache_folder() / pinned.cached_as)]
        return PUBLISHED[self.published].fetch() if self.published else []

    def read(self) -> Recording:
        """The trials, under their credit."""
        files = self.files()
        if self.published and self._is_published:
            table = PUBLISHED[self.published].read(files)
            # Both published tasks gave feedback on every trial.
            chosen = self.model_dump(include=_FOR_PUBLISHED - {"feedback"})
            found = read_recording(table, Layout(feedback=self.feedback is not False, **chosen))
        else:
            found = read_recording(self.path or files[0], self)
        files = [file for file in files if str(file) not in found.origin.left_out_files]
        others = f" and {len(files) - 1} more" * (len(files) > 1)
        return found.credited(self.credit or f"Data from {files[0].name}{others}")
