"""Take the study's trials if each has one strength, and otherwise simulate monkeys."""

from typing import TYPE_CHECKING

from evidence_learning.data.dataset import Dataset
from evidence_learning.data.design import Design
from evidence_learning.data.prepared import prepare
from evidence_learning.data.recording import Origin, Recording
from evidence_learning.data.settings import CleaningSettings, Timing
from evidence_learning.runtime.jobs import job
from evidence_learning.simulation.monkeys import simulate_monkeys
from evidence_learning.storage import read_table

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake) as work:
    dataset, seed = Dataset.load(snakemake.input.dataset), work.settings["seed"]
    if dataset.samples == 1:
        trials = read_table(snakemake.input.trials)
    else:
        monkeys = simulate_monkeys(**work.settings["theory.monkeys"], seed=seed)
        origin = Origin(source=f"Simulated monkeys that learn by the ODE, seed {seed}")
        recording = Recording(monkeys, origin)
        trials, _, dataset = prepare(
            recording, CleaningSettings(), Timing(), dataset.folds, Design()
        )
    trials.to_parquet(snakemake.output.trials)
    dataset.save(snakemake.output.dataset)
