"""One loss and gradient of a learner, in single precision."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import torch
from timing import Match, in_turns, prepare

from evidence_learning import simulate
from evidence_learning.compute.batch import everyone_in_batches
from evidence_learning.compute.sequences import EVERY_FOLD
from evidence_learning.fitting.likelihood import choice_nll, select_rows
from evidence_learning.fitting.optimisers.pooled_loss import PooledLoss
from evidence_learning.fitting.solution import Case

# The peers' losses are written once, for either library. Participants lie along the last axis,
# where both vectorise best, or along the second: whichever is faster counts.


def d_gbml_logits(xp: Any, loop: Callable, v: dict, x: Any, y: Any, axis: int) -> Any:
    def across(values: Any) -> Any:
        return values[None] if axis == 0 else values[:, None]

    keep, rate = across(1 - v["decay"]), across(v["learning_rate"])

    def trial(w: Any, seen: tuple) -> tuple:
        z = (w * seen[0]).sum(axis) + v["bias"]
        return keep * w - rate * across(xp.sigmoid(z) - seen[1]) * seen[0], z

    return loop(trial, v["initial_weights"].T if axis == 0 else v["initial_weights"], (x, y))


def n_gbml_logits(xp: Any, loop: Callable, v: dict, x: Any, y: Any, axis: int) -> Any:
    """Eq. 6 on the state W_in[i, k] e[k], with all that does not learn taken out of the loop."""
    e = xp.concatenate([v["embedding"], xp.ones_like(v["embedding"][:, :1])], 1).T[:, :, None]
    start = xp.concatenate([v["input_weights"], v["input_bias"][None]])[:, None] * e
    rate, keep = v["learning_rate"][:, None, None] * e**2, 1 - v["decay"][:, None, None]
    output = v["output_weights"] * v["output_scale"]
    if axis == 0:
        start, rate = start.swapaxes(1, 2), rate.swapaxes(1, 2)
        features, offset = output @ x, v["output_bias"] @ x
    else:
        features, offset = x @ output.T, x @ v["output_bias"]

    def trial(state: Any, seen: tuple) -> tuple:
        drive = state.sum(0)
        gated = seen[0] * (drive > 0)
        z = (gated * drive).sum(axis) + seen[1]
        error = xp.sigmoid(z) - seen[2]
        return keep * state - rate * (gated * (error[None] if axis == 0 else error[:, None])), z

    return loop(trial, start, (features, offset + v["bias"], y))


class _Jax:
    sigmoid, concatenate, ones_like = map(
        staticmethod, (jax.nn.sigmoid, jnp.concatenate, jnp.ones_like)
    )


def _torch_loop(trial: Callable, state: Any, series: tuple) -> torch.Tensor:
    logits = []
    for seen in zip(*(x.unbind() for x in series), strict=True):
        state, z = trial(state, seen)
        logits.append(z)
    return torch.stack(logits)


class _Problem:
    def __init__(self, name: str, quick: bool, device: torch.device | str = "cpu") -> None:
        self.model, sequences = prepare(simulate(participants=48 if quick else 186), name)
        self.sequences = replace(sequences, device=torch.device(device))
        self.logits = {"d_gbml": d_gbml_logits, "n_gbml": n_gbml_logits}[name]
        start = PooledLoss(self.model, sequences, [Case(EVERY_FOLD, 1.0)])
        values = start.values(start.start(), 0)
        values["decay"] = values["decay"] + 0.002
        self.values = {key: x.float().requires_grad_() for key, x in values.items()}
        self.batches = list(
            everyone_in_batches(self.sequences, EVERY_FOLD, by_sample=self.model.holds_samples)
        )

    def ours(self) -> dict:
        shared = self.model.shared_names
        for x in self.values.values():
            x.grad = None
        for chunk, batch in self.batches:
            logits = batch.run(self.model.logits, select_rows(self.values, shared, chunk))
            choice_nll(logits, batch).sum().backward()
        return {key: x.grad for key, x in self.values.items()}

    def _data(self, axis: int) -> list[torch.Tensor]:
        x = self.sequences.evidence.permute((1, 2, 0) if axis == 0 else (1, 0, 2))
        series = (x, self.sequences.target.T, self.sequences.scored_response.T)
        return [each.float().contiguous().to(self.sequences.device) for each in series]

    def torch_form(self, axis: int) -> Callable:
        x, y, response = self._data(axis)

        def gradient() -> dict:
            values = {key: value.to(x.device) for key, value in self.values.items()}
            z = self.logits(torch, _torch_loop, values, x, y, axis)
            loss = -(torch.nn.functional.logsigmoid(z * response) * response.abs()).sum()
            return dict(
                zip(values, torch.autograd.grad(loss, [*self.values.values()]), strict=True)
            )

        return gradient

    def jax_form(self, axis: int) -> Callable:
        def loop(trial: Callable, state: Any, series: tuple) -> Any:
            return jax.lax.scan(trial, state, series)[1]

        def loss(values: dict, x: Any, y: Any, response: Any) -> Any:
            z = self.logits(_Jax, loop, values, x, y, axis)
            return -(jax.nn.log_sigmoid(z * response) * jnp.abs(response)).sum()

        values = {key: jnp.asarray(x.detach().numpy()) for key, x in self.values.items()}
        data = [jnp.asarray(each.numpy()) for each in self._data(axis)]
        compiled = partial(jax.jit(jax.value_and_grad(loss)), values, *data)
        return lambda: jax.block_until_ready(compiled())[1]

    def matches(self, peers: list[str], seconds: float) -> Iterator[Match]:
        expected = self.ours()
        for peer in peers:
            forms = [getattr(self, f"{peer}_form")(axis) for axis in (0, 1)]
            for found in (form() for form in forms):
                for key, gradient in expected.items():
                    gap = np.abs(np.asarray(found[key]) - gradient.numpy()).max()
                    assert gap < 2e-3 * gradient.abs().max(), f"{peer} disagrees on {key}"
            ours, *times = in_turns([self.ours, *forms], seconds)
            yield Match(peer, ours, min(times), f"{len(self.sequences.participants)} x 600")


def d_gbml_gradient(quick: bool) -> Iterator[Match]:
    yield from _Problem("d_gbml", quick).matches(["jax", "torch"], 0.3 if quick else 2)


def n_gbml_gradient(quick: bool) -> Iterator[Match]:
    yield from _Problem("n_gbml", quick).matches(["jax", "torch"], 0.3 if quick else 2)
