"""Train the linear or the nonlinear network."""

from typing import TYPE_CHECKING

import torch

from evidence_learning.runtime.jobs import job
from evidence_learning.storage import write_csv
from evidence_learning.theory.nonlinear import nonlinear_table
from evidence_learning.theory.overlay import overlay_table
from evidence_learning.theory.settings import TheorySettings

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake) as work:
    torch.set_num_threads(1)
    theory = TheorySettings(
        mode=work.settings["theory.mode"], networks=work.settings["theory.networks"]
    )
    train = {"linear": overlay_table, "nonlinear": nonlinear_table}[snakemake.wildcards.network]
    write_csv(
        train(theory.mode, theory.networks, work.settings["seed"]),
        snakemake.output.table,
        simulated=True,
    )
