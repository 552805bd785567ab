"""The negative log-likelihood of choices and its gradient, in one compiled pass on a CPU."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from evidence_learning.compute.batch import Batch
from evidence_learning.compute.compiling import compiled
from evidence_learning.compute.lanes import if_positive, own_lane
from evidence_learning.compute.stimuli import lane_count

# A logarithm is slow, so one is taken of a product of this many factors, each from 1 to 2.
_LONGEST_PRODUCT = 1000
_KINDS = 4
_SIDE, _MARGIN, _FACTOR, _SLOPE = range(_KINDS)


def choice_loss(logits: Tensor, batch: Batch) -> Tensor:
    """[row]: the sum over the scored trials in the visible folds."""
    shape = (len(batch.rows), batch.sequences.response.shape[1])
    return _ChoiceLoss.apply(logits if logits.shape == shape else logits.expand(shape), batch)


@cache
def _loop(lanes: int) -> Callable:
    def loss_and_slopes(
        logits: NDArray,
        responses: NDArray,
        fold_bits: NDArray,
        participants: NDArray,
        visible: NDArray,
        loss: NDArray,
        slopes: NDArray,
    ) -> None:
        trials = logits.shape[1]
        blocks = -(-trials // lanes)
        work = np.zeros((_KINDS, blocks, lanes), logits.dtype)
        # The same numbers twice: by trial, and by block with a trial in each lane.
        by_trial = work.reshape(_KINDS, -1)
        side, margin = own_lane(work[_SIDE], lanes), own_lane(work[_MARGIN], lanes)
        factor, slope = own_lane(work[_FACTOR], lanes), own_lane(work[_SLOPE], lanes)
        for row, who in enumerate(participants):
            folds = visible[row]
            for t in range(trials):
                by_trial[_SIDE, t] = responses[who, t] if fold_bits[who, t] & folds else 0
                by_trial[_MARGIN, t] = by_trial[_SIDE, t] * logits[row, t]
            for n in range(blocks):
                # -log sigmoid(m) is max(-m, 0) + log(1 + exp(-|m|)), which cannot overflow.
                odds = math.exp(-abs(margin[n]))
                factor[n] = 1 + abs(side[n]) * odds
                slope[n] = -side[n] * max(odds, if_positive(-margin[n], 1)) / factor[n]
            total = 0.0
            for first in range(0, trials, _LONGEST_PRODUCT):
                product, wrong = 1.0, 0.0
                for t in range(np.uint64(first), np.uint64(min(first + _LONGEST_PRODUCT, trials))):
                    product *= by_trial[_FACTOR, t]
                    wrong -= min(by_trial[_MARGIN, t], 0)
                    slopes[row, t] = by_trial[_SLOPE, t]
                total += wrong + math.log(product)
            loss[row] = total

    return compiled(loss_and_slopes)


class _ChoiceLoss(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, logits: Tensor, batch: Batch) -> Tensor:
        sequences, given = batch.sequences, np.ascontiguousarray(logits.numpy())
        loss, slopes = np.empty(len(given), given.dtype), np.empty_like(given)
        _loop(lane_count(logits))(
            given,
            sequences.on_device("scored_response", logits.dtype).numpy(),
            sequences.on_device("fold_bit").numpy(),
            np.ascontiguousarray(batch.rows.numpy()),
            np.full(len(given), np.asarray(batch.visible), np.int32),
            loss,
            slopes,
        )
        ctx.save_for_backward(torch.from_numpy(slopes))
        return torch.from_numpy(loss)

    @staticmethod
    def backward(ctx: Any, *d_loss: Tensor) -> tuple[Tensor, None]:
        (slopes,), is_plain_sum = ctx.saved_tensors, (d_loss[0].numpy() == 1).all()
        return slopes if is_plain_sum else slopes * d_loss[0][:, None], None
