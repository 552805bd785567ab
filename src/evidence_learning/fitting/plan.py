"""Which fits nested cross-validation needs, and how they are split into jobs.

The inner folds of an outer fold are other outer folds. So the fit that leaves out folds i and j
serves twice, scored on j for outer fold i and on i for outer fold j, which halves the work.
"""

import math
from collections import defaultdict

from evidence_learning.compute.batch import batch_values
from evidence_learning.compute.sequences import fold_mask
from evidence_learning.data.dataset import Dataset
from evidence_learning.fitting.selection import ALL_TRIALS
from evidence_learning.fitting.settings import FitSettings
from evidence_learning.fitting.solution import Aim, Case
from evidence_learning.models.interface import Model

# A setting that is chosen on n trials loses about 1 / (2 n) nats a trial to the luck of the draw.
_TRIALS_TO_CHOOSE_ON = 3000
TRIAL_OVERHEAD = 10
"""A trial costs about as much as this many more samples would."""
# The work of 64 participants with 600 trials of 20 samples. Very few would leave SIMD lanes idle.
_VALUES_IN_SHARD, _FEWEST_IN_SHARD = 64 * 600 * (20 + TRIAL_OVERHEAD), 8
# A job of final fits holds all their tables, so on large data it makes fewer.
_TRIALS_OF_RESULTS = 3_000_000
# A network holds a value for each hidden unit, so even a short trial counts as this many samples.
_LEAST_SAMPLES = 20
_MOST_FITS_ON_CPU = 15


def outer_training(dataset: Dataset) -> dict[str, int]:
    """The `fold_mask` that each final fit is trained on: one per outer fold, and all trials."""
    every = range(dataset.folds.folds)
    if dataset.folds.scheme == "forward":
        # The first two parts are the least that the inner folds need.
        outer = {str(fold): fold_mask(range(fold)) for fold in every[2:]}
    else:
        outer = {str(fold): fold_mask(set(every) - {fold}) for fold in every}
    return outer | {ALL_TRIALS: fold_mask(every)}


def fold_names(dataset: Dataset) -> list[str]:
    """The names of the final fits."""
    return list(outer_training(dataset))


def inner_folds_needed(dataset: Dataset) -> int:
    """How many folds it takes to hold enough trials to choose a setting on."""
    return math.ceil(_TRIALS_TO_CHOOSE_ON * dataset.folds.folds / dataset.trials)


def _inner_folds(dataset: Dataset, outer: int) -> list[int]:
    """An outer fold's nearest neighbours, so that as far as can be it is also theirs."""
    count, needed = dataset.folds.folds, inner_folds_needed(dataset)
    if dataset.folds.scheme == "forward":
        return list(range(1, outer))
    if needed == 1:
        return [(outer ^ 1) % count]  # 0 with 1, 2 with 3, and so on
    reach = math.ceil(needed / 2)
    return sorted({(outer + step) % count for step in range(-reach, reach + 1)} - {outer})


def inner_uses(dataset: Dataset) -> dict[int, list[tuple[int, int]]]:
    """For each inner fit's `fold_mask`, the outer folds it serves and the fold it is scored on."""
    uses, forward = defaultdict(list), dataset.folds.scheme == "forward"
    for outer, available in outer_training(dataset).items():
        for inner in _inner_folds(dataset, int(outer)) if outer != ALL_TRIALS else ():
            train = fold_mask(range(inner)) if forward else available - fold_mask([inner])
            if train:
                uses[train].append((int(outer), inner))
    return uses


def inner_cases(model: Model) -> list[Case]:
    """The inner fits; none if there is nothing to choose between."""
    strengths, stops = sorted(set(model.settings.prior_strengths)), tuple(model.stops())
    priors = [(strength, False) for strength in strengths]
    if model.dataset.ordered is None:
        priors += [(strength, True) for strength in model.settings.unordered_strengths()]
    if len(priors) == 1 and len(stops) <= 1:
        return []
    return [
        Case(train, strength, stops, unordered=unordered, aim=Aim.SCORE)
        for strength, unordered in priors
        for train in inner_uses(model.dataset)
    ]


def fits_side_by_side(dataset: Dataset, device_type: str) -> int:
    """How many inner fits share each Adam step. On small data, a step is mostly overhead."""
    values = len(dataset.participants) * dataset.most_trials * max(dataset.samples, _LEAST_SAMPLES)
    most = _MOST_FITS_ON_CPU if device_type == "cpu" else values
    count = max(1, min(batch_values(device_type) // values, most))
    # With two inner folds, the runs of one prior can end each other early if they stay together.
    together = len(inner_uses(dataset)) if inner_folds_needed(dataset) == 2 else 1
    return count - count % together or count


def needs_everyone(model: Model, stage: str) -> bool:
    """Whether each job of the stage holds all participants, and so some of the fits."""
    return model.pooled or (stage != "inner" and model.has_population)


def job_ranges(model: Model, stage: str, settings: FitSettings) -> list[str]:
    """The jobs of a stage, as ranges like `1-48` of fits or of participants."""
    fits = len(inner_cases(model) if stage == "inner" else fold_names(model.dataset))
    people = len(model.dataset.participants)
    shard_size = settings.shard_size or _shard_size(model.dataset)
    if needs_everyone(model, stage) or not fits:
        # Fits that share their steps stay in one job, so that the split changes no result.
        group = fits_side_by_side(model.dataset, "cpu") if stage == "inner" and model.stops() else 1
        total, size = fits, -(-settings.pooled_fits_per_job // group) * group
        if not model.pooled:  # as much work as a shard of participants
            size = max(1, fits * shard_size // people)
        if stage != "inner":
            size = min(size, max(1, _TRIALS_OF_RESULTS // model.dataset.trials))
    else:
        total, size = people, shard_size
    return ranges(total, size)


def participant_values(dataset: Dataset) -> int:
    """The work of fitting one participant, as a number of values of evidence."""
    return dataset.most_trials * (dataset.samples + TRIAL_OVERHEAD)


def _shard_size(dataset: Dataset) -> int:
    """Participants in each of the fewest equal jobs that stay within a shard's work."""
    people, most = len(dataset.participants), _VALUES_IN_SHARD // participant_values(dataset)
    return math.ceil(people / math.ceil(people / max(most, _FEWEST_IN_SHARD)))


def ranges(total: int, size: int) -> list[str]:
    """The numbers from 1 to `total`, in runs of `size`."""
    return [f"{start + 1}-{min(start + size, total)}" for start in range(0, total, size)]


def job_slices(model: Model, stage: str, job_range: str) -> tuple[slice, slice]:
    """The participants and the fits of one job."""
    first, last = map(int, job_range.split("-"))
    own, everything = slice(first - 1, last), slice(None)
    return (everything, own) if needs_everyone(model, stage) else (own, everything)
