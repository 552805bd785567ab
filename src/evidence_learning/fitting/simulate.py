"""Choices simulated from a fitted model, on the real stimuli."""

import zlib

import numpy as np
import torch
from torch import Tensor

from evidence_learning.compute.sequences import EVERY_FOLD, Sequences
from evidence_learning.fitting.solution import Solution
from evidence_learning.fitting.solve import predict
from evidence_learning.models.interface import Model

RUNS = 5


def simulate_choices(
    model: Model, solution: Solution, sequences: Sequences, logits: Tensor
) -> Tensor:
    """[run, participant, trial]: +1 or -1, and 0 where the participant gave no response.

    `logits` are those for the real choices. A model with history must instead follow its own, so
    it is run again on the simulated choices, with the same noise, until none changes. Each pass
    settles at least one more trial, since a trial depends only on earlier ones.
    """
    noise = torch.zeros(RUNS, *logits.shape, dtype=logits.dtype)
    for row, (label, length) in enumerate(
        zip(sequences.participants, sequences.lengths.tolist(), strict=True)
    ):
        random = np.random.default_rng([model.seed, zlib.crc32(label.encode())])
        noise[:, row, :length] = torch.from_numpy(random.logistic(size=(RUNS, length)))
    answered = sequences.response != 0

    def logits_after(response: Tensor) -> Tensor:
        return predict(model, solution, sequences.answering(response), EVERY_FOLD)[0]

    def choose(given: Tensor, own_noise: Tensor) -> Tensor:
        return torch.where(given > own_noise, 1.0, -1.0).double() * answered

    runs = choose(logits, noise)
    if torch.equal(logits_after(runs[0]).nan_to_num(), logits.nan_to_num()):
        return runs
    for run, own_noise in zip(runs, noise, strict=True):
        for _ in range(logits.shape[1]):
            following = choose(logits_after(run), own_noise)
            if torch.equal(following, run):
                break
            run.copy_(following)
    return runs
