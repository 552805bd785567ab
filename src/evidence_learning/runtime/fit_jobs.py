"""Setting up one fit job from the files and settings that the workflow hands it."""

from typing import Any, NamedTuple

import pyarrow as pa
import torch

from evidence_learning.compute.sequences import Sequences
from evidence_learning.data.dataset import Dataset
from evidence_learning.fitting.device import choose_device
from evidence_learning.fitting.model_checks import check_model
from evidence_learning.fitting.plan import job_slices
from evidence_learning.models.interface import Model
from evidence_learning.models.registry import build_model
from evidence_learning.runtime.jobs import Work
from evidence_learning.storage import read_table


class FitJob(NamedTuple):
    """A model, the job's participants, and which of the stage's fits are the job's."""

    model: Model
    sequences: Sequences
    fits: slice


def load_model(name: str, dataset_path: str, settings: dict[str, Any]) -> Model:
    """The model as a job's settings describe it."""
    torch.set_num_threads(1)  # sums split over threads would depend on the core count
    dataset = Dataset.load(dataset_path)
    return build_model(**settings[f"model.{name}"], dataset=dataset, seed=settings["seed"])


def job_device(snakemake: Any, work: Work) -> torch.device:
    """The device that the job is to use, which goes on its record."""
    device = choose_device(snakemake.resources.device)
    work.device = "cpu" if device.type == "cpu" else f"cuda ({torch.cuda.get_device_name()})"
    return device


def load_job(snakemake: Any, work: Work, stage: str) -> FitJob:
    """The share of a stage that the job's wildcards name, with its model checked."""
    model = load_model(snakemake.wildcards.model, snakemake.input.dataset, work.settings)
    dataset = model.dataset
    participants, fits = job_slices(model, stage, snakemake.wildcards.job)
    trials = read_table(
        snakemake.input.trials, filters=[("participant", "in", dataset.participants[participants])]
    )
    sequences = Sequences.from_trials(trials, dataset, job_device(snakemake, work))
    del trials
    pa.default_memory_pool().release_unused()  # or it would keep the table's memory
    check_model(model, sequences)
    return FitJob(model, sequences, fits)
