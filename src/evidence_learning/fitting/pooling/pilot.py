"""A short way to a large group's distribution, for folds that only predict.

Separate fits from many starts take most of the time, and there they only start the pooling. So a
pilot of the participants is pooled first, and everyone then starts from the pilot's mean.
"""

import torch

from evidence_learning.compute.sequences import Sequences
from evidence_learning.fitting.optimisers.separate import fit_separately
from evidence_learning.fitting.pooling.estimation import Pooling, pool
from evidence_learning.fitting.solution import Aim, Case, Solution
from evidence_learning.models.interface import Model

PILOT = 24
# With fewer starts, or fewer participants than this many pilots, there is too little to save.
_LEAST_STARTS, _LEAST_PILOTS = 4, 3


def pool_after_pilot(model: Model, sequences: Sequences, case: Case) -> Solution | None:
    """Everyone's peak under the whole group's distribution. None without a pilot."""
    everyone = len(sequences.participants)
    worthwhile = everyone >= _LEAST_PILOTS * PILOT and len(model.starts()) >= _LEAST_STARTS
    if case.aim is not Aim.START or not worthwhile:
        return None
    few = sequences.only(torch.linspace(0, everyone - 1, PILOT).round().long())
    pilot = pool(model, few, fit_separately(model, few, [case])[0])
    if pilot is None:
        return None
    first = pilot.population
    values = first.vector.values(first.mean.expand(everyone, -1))
    nothing = torch.zeros(everyone, dtype=torch.long)
    return Pooling(model, sequences, Solution(case, values, nothing, nothing), first).solution()
