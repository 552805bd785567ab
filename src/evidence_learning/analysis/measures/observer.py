"""One participant as an observer whose weights never change.

This is the null hypothesis of the central claims. It is given every other way to explain the
choices: history, regressors, a drifting side bias, lapses, saturation, and a weighting that depends
on the stimulus. What it leaves unexplained is searched for change and for the trace of feedback.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit, fdtrc

from evidence_learning.analysis.measures.adaptive import correction_trials, run_in, staircase_memory
from evidence_learning.analysis.measures.logistic import logistic, orthonormal, residual, unit_sd
from evidence_learning.analysis.measures.windows import leaky_past
from evidence_learning.data.columns import TIE, session_starts, trial_net
from evidence_learning.data.dataset import Dataset

COSINES = 4
"""Slow changes are sums of this many cosines over a participant's trials."""

_HISTORY_RETAINED = (0.0, 0.7, 0.92)
_MOST_SHAPES = 8
_LEAST_TRIALS, _TRIALS_PER_SAMPLE = 40, 2


@dataclass(frozen=True)
class Observer:
    """Arrays have a row for each scored trial. Evidence is centred, in units of the data's RMS."""

    trial: NDArray
    """Each row's place among all of the participant's trials, from 0."""
    waves: NDArray
    """Its `cosines`."""
    evidence: NDArray
    shapes: NDArray
    """[position, shape]: the ways in which the weights may change: smooth ones, or cue by cue."""
    cues: bool
    regressors: NDArray
    choice: NDArray
    target: NDArray
    """The correct side, and NaN for a tie or no feedback."""
    weights: NDArray
    weights_covariance: NDArray
    offset: NDArray
    """The log-odds that come from bias, history and regressors."""
    task: NDArray
    """The unit direction of evidence that predicts the correct side or, if none does, choices."""
    p: NDArray
    """The probability of choice 1."""
    whitened: NDArray
    """All that the null may use, as columns that are orthonormal under `variance`."""
    staircase_memory: float

    @classmethod
    def fit(cls, own: pd.DataFrame, dataset: Dataset) -> Self | None:
        """From one participant's cleaned trials. None if they are too few, or never vary."""
        raw = dataset.scaled_evidence(own)
        present, raw = ~np.isnan(raw), np.nan_to_num(raw)
        choice, target = own["choice"].to_numpy(float), own["target"].to_numpy(float)
        target = np.where(target == TIE, np.nan, target)
        errors = np.abs(choice - target)
        kept = own["scored"].to_numpy() & ~correction_trials(raw, errors)
        if staircase := staircase_memory(trial_net(own).to_numpy(), errors):
            kept &= ~run_in(errors, staircase)
        samples, trial = dataset.samples, np.flatnonzero(kept)
        if len(trial) < max(_LEAST_TRIALS, _TRIALS_PER_SAMPLE * samples):
            return None
        history = _history(choice, target, session_starts(own))[kept]
        raw, choice, target, count = raw[kept], choice[kept], target[kept], present[kept].sum(1)
        x = raw - raw.mean(0)
        if choice.std() == 0 or x.std() < 1e-9:
            return None

        drifting_bias = cosines(trial, int(np.clip(len(trial) // 400, COSINES, 16)))
        # A regressor's own weight may be learned, which must not pass for a change in the others.
        regressors = dataset.regressor_matrix(own)[kept]
        waves = drifting_bias[:, :COSINES]
        drifting = [regressors, products(waves, regressors)]
        linear = np.column_stack([x, np.ones(len(x)), history, drifting_bias, *drifting])
        coefficients, precision = logistic(linear, choice, 1.0)
        weights = coefficients[:samples]
        offset = linear[:, samples:] @ coefficients[samples:]
        task = _task_direction(x, target, weights)

        shapes = np.eye(samples) if dataset.cues else smooth_shapes(samples)
        curves = _nonlinear_terms(raw, count, weights, offset, task, shapes, dataset.cues)
        design = np.column_stack([linear, curves])
        start = np.append(coefficients, np.zeros(curves.shape[1]))
        p = expit(design @ logistic(design, choice, 1.0, start)[0])
        whitened = orthonormal(design, p * (1 - p))
        covariance = np.linalg.inv(precision)[:samples, :samples]
        inputs = (trial, waves, x, shapes, dataset.cues, regressors, choice, target)
        return cls(*inputs, weights, covariance, offset, task, p, whitened, staircase)

    @cached_property
    def variance(self) -> NDArray:
        """Of each choice, under the null."""
        return self.p * (1 - self.p)

    @property
    def surprise(self) -> NDArray:
        """Choice less prediction."""
        return self.choice - self.p

    def unexplained(self, features: NDArray) -> NDArray:
        """The part of each column that the null cannot imitate."""
        return features - self.whitened @ (self.whitened.T @ (features * self.variance[:, None]))


def clock(trial: NDArray) -> NDArray:
    """Time from 0 to 1. It runs faster early on, where most learning happens."""
    return np.log1p(4 * (trial - trial[0]) / (trial[-1] - trial[0])) / np.log(5)


def cosines(trial: NDArray, count: int = COSINES) -> NDArray:
    """[trial, count] slow waves of unit RMS."""
    return 2**0.5 * np.cos(np.pi * np.arange(1, count + 1) * clock(trial)[:, None])


def products(courses: NDArray, directions: NDArray) -> NDArray:
    """[trial, course x direction]"""
    return (courses[:, :, None] * directions[:, None]).reshape(len(courses), -1)


@cache
def smooth_shapes(samples: int) -> NDArray:
    """[position, shape] orthonormal polynomials: flat, a slope, a bump, and rougher ones."""
    powers = np.polynomial.legendre.legvander(
        np.linspace(-1, 1, samples), min(samples, _MOST_SHAPES) - 1
    )
    shapes, scales = np.linalg.qr(powers)
    shapes *= np.sign(np.diag(scales))
    shapes.flags.writeable = False  # every caller gets this same array
    return shapes


def soft_steps(values: NDArray, count: int) -> NDArray:
    """[trial, count] rising curves across the values' range. They sum to any smooth function."""
    scaled = unit_sd(values - values.mean())
    ranks = (np.arange(count) + 0.5) / count * (len(values) - 1)
    centres = np.interp(ranks, np.arange(len(values)), np.sort(scaled))  # quantiles, but faster
    return np.tanh((scaled[:, None] - centres) * count / 3)


def _history(choice: NDArray, target: NDArray, starts: NDArray) -> NDArray:
    """Running means of the earlier choices and correct sides in the same session."""
    sessions = np.split(np.nan_to_num(2 * np.column_stack([choice, target]) - 1), starts[1:])
    return np.column_stack(
        [
            np.concatenate([leaky_past(sides, kept) for sides in sessions]) * (1 - kept**2) ** 0.5
            for kept in _HISTORY_RETAINED
        ]
    )


def _task_direction(x: NDArray, target: NDArray, weights: NDArray) -> NDArray:
    known, samples = ~np.isnan(target), x.shape[1]
    direction = weights
    if known.sum() > samples + 1 and target[known].std() > 0:
        design, side = np.column_stack([x[known], np.ones(known.sum())]), target[known]
        left = residual(side, design).var() / side.var()
        freedom = len(side) - samples - 1
        if fdtrc(samples, freedom, (1 - left) / max(left, 1e-12) * freedom / samples) < 0.01:
            direction = logistic(design, side, 10.0)[0][:samples]
    return direction / np.linalg.norm(direction)


def _nonlinear_terms(
    raw: NDArray,
    count: NDArray,
    weights: NDArray,
    offset: NDArray,
    task: NDArray,
    shapes: NDArray,
    cues: bool,
) -> NDArray:
    """Without these, a fixed observer would seem to change whenever the stimuli do."""
    drive = raw @ weights
    # More trials reveal smaller misfits, so they get a freer curve.
    steps = int(np.clip(len(raw) ** (1 / 3) * 0.7, 3, 24))
    odd = np.tanh(unit_sd(drive)[:, None] * [1, 2.5])
    terms = [soft_steps(drive - drive.mean() + offset, steps), odd]
    terms.append(np.column_stack([np.tanh(2 * raw) @ weights, np.sign(raw) @ weights]))
    if raw.shape[1] == 1:
        return np.column_stack(terms)
    # The fitted weights are a little off, and that matters less where choices saturate.
    shaped = unit_sd(np.column_stack([drive, raw @ task, raw @ shapes]))
    terms.append(np.column_stack([shaped[:, 1:], offset]) * odd[:, :1] ** 2)
    # A bound, or a gain that adapts, weighs strong, noisy or long stimuli differently.
    size = np.sqrt(np.vecdot(raw, raw) / count.clip(min=1))
    reshaped = shaped[:, 2:] if cues else shaped[:, 3:5]  # each cue, or the slope and the bump
    terms.append(reshaped * soft_steps(np.abs(raw @ task), 1))
    terms.append(shaped[:, :1] * soft_steps(size, 1))
    if count.std() > 0:
        for length in soft_steps(count.astype(float), 3).T:
            terms.append(np.column_stack([shaped[:, :2], odd[:, 0]]) * length[:, None])
    return np.column_stack(terms)
