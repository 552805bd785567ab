"""Checks that a model must pass before it is fitted.

A model that reads the choice that it predicts scores almost perfectly, and nothing later in the
analysis would show why.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from evidence_learning.compute.batch import Batch, everyone_in_batches
from evidence_learning.compute.cache import Cache
from evidence_learning.compute.sequences import EVERY_FOLD, Sequences
from evidence_learning.errors import InputError
from evidence_learning.fitting.likelihood import select_rows
from evidence_learning.fitting.optimisers.search_space import from_search, search_bounds, to_search
from evidence_learning.fitting.threads import one_thread
from evidence_learning.models.interface import Model, Values

_LOG_ODDS = ["logits", "search_logits", "rough_logits"]
_DATA = [
    *("evidence", "present", "sample_count", "mean_evidence", "duration", "target", "response"),
    *("experienced", "regressors", "trial_in_session", "before_break"),
]
_TRIALS_CHECKED = 40
# A sum over earlier trials may be computed in a way whose rounding depends on later ones.
_ROUNDING = 1e-5


@one_thread()
@torch.no_grad()
def check_model(model: Model, sequences: Sequences) -> None:
    """Raise an `InputError` if the model changes the data, or lets a trial see its own choice.

    Seeing a later trial's choice counts too.
    """
    sequences = replace(sequences)  # so that the fit does not hold what the check has cached
    random = torch.Generator().manual_seed(0)
    points = _points_near_start(model, len(sequences.participants), random)
    for method in filter(model.overrides, [*_LOG_ODDS, "weights", "derived"]):
        _refuse_changed_data(model, getattr(model, method), points[0], sequences)
    for method in filter(model.overrides, _LOG_ODDS):
        for values in points:
            _refuse_leak(model, method, values, sequences, random)


def _points_near_start(model: Model, participants: int, random: torch.Generator) -> list[Values]:
    """Values on either side of the start, where a parameter that starts at 0 could hide a leak."""
    points: list[Values] = [{}, {}]
    for name, parameter in model.all_parameters(model.settings.prior_strengths[0]).items():
        shape = parameter.shape if parameter.shared else (participants, *parameter.shape)
        lower, upper = search_bounds(parameter)
        start = to_search(parameter, parameter.start).clamp(lower, upper)
        size = parameter.scale * (0.5 + torch.rand(shape, generator=random, dtype=torch.float64))
        step = size * _random_signs(shape, random)
        for values, sign in zip(points, (1, -1), strict=True):
            moved, opposite = ((start + s * step).clamp(lower, upper) for s in (sign, -sign))
            # From a start on a bound, only one direction leads anywhere.
            values[name] = from_search(parameter, moved.where(moved != start, opposite))
    return points


def _refuse_changed_data(
    model: Model, output: Callable, values: Values, sequences: Sequences
) -> None:
    for chunk, batch in everyone_in_batches(sequences, EVERY_FOLD, by_sample=True):
        data = {name: getattr(batch, name) for name in _DATA}
        data["evidence_as(...)"] = batch.evidence_as(torch.float32)
        before = {name: _bytes_of(tensor).copy() for name, tensor in data.items()}
        batch.run(output, select_rows(values, model.shared_names, chunk))
        for name, now in data.items():
            if not np.array_equal(_bytes_of(now), before[name]):
                raise InputError(
                    f"Model '{model.name}' changed batch.{name} in place. Change a copy instead."
                )


def _bytes_of(tensor: Tensor) -> NDArray:
    """In which a NaN equals itself."""
    return tensor.cpu().numpy().view(f"u{tensor.element_size()}")


def _refuse_leak(
    model: Model, method: str, values: Values, sequences: Sequences, random: torch.Generator
) -> None:
    """Change one participant's choices from trial t on, and compare the log-odds up to t."""
    row = sequences.response.count_nonzero(1).argmax()[None]
    values, cache = select_rows(values, model.shared_names, row), Cache()
    trials = sequences.response.shape[1]

    def log_odds(signs: Tensor) -> Tensor:
        changed = sequences.answering(sequences.response * signs)
        return Batch(changed, row, EVERY_FOLD, cache).run(getattr(model, method), values)[0].cpu()

    unchanged = log_odds(torch.ones(trials))

    def moved(signs: Tensor) -> Tensor:
        return ~torch.isclose(log_odds(signs), unchanged, rtol=0, atol=_ROUNDING, equal_nan=True)

    # Most models use no choice at all, which these two runs show.
    if not (moved(-torch.ones(trials)).any() or moved(_random_signs((trials,), random)).any()):
        return
    answered = sequences.response[row][0].nonzero()[:, 0]
    drawn = answered[torch.randperm(len(answered), generator=random)[: _TRIALS_CHECKED - 2]]
    for trial in torch.cat([answered[:1], drawn, answered[-1:]]).unique().tolist():
        # Later choices change at random: flipping them all would leave every repeat a repeat.
        signs = _random_signs((trials,), random)
        signs[:trial], signs[trial] = 1, -1
        if len(leaks := moved(signs)[: trial + 1].nonzero()):
            raise InputError(
                f"Model '{model.name}' sees choices that it should predict: changing the choices "
                f"from trial {trial + 1} on changed its `{method}` on trial {int(leaks[0]) + 1}. "
                "A trial's log-odds may use the choices of earlier trials only."
            )


def _random_signs(shape: tuple[int, ...], random: torch.Generator) -> Tensor:
    return 2.0 * torch.randint(2, shape, generator=random) - 1
