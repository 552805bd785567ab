"""Read the user's data, or a published data set."""

from typing import TYPE_CHECKING

from evidence_learning.data.published.download import cache_folder
from evidence_learning.data.source import DataSettings
from evidence_learning.runtime.jobs import job
from evidence_learning.runtime.provenance.record import digests

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake) as work:
    data = DataSettings(**work.settings["data"])
    # A path of the user's is kept as given, so that an audit can find the file again.
    work.raw_data = digests(data.files(), None if data.path else cache_folder())
    data.read().save(snakemake.output.trials, snakemake.output.origin)
