"""Kinds of simulated cohort, with what is true of each."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from evidence_learning.simulation import subjects as who
from evidence_learning.simulation import tasks as on
from evidence_learning.simulation.cohort import cohort_table
from evidence_learning.simulation.controls import click_cohort
from evidence_learning.simulation.settings import CohortSettings

_MISSED_SHARE, _SESSIONS = 0.02, 3


class Truth(NamedTuple):
    """Of each central claim. None where either verdict is fair, as for a passing change."""

    error_driven_learning: bool | None
    weights_change: bool | None
    sensitivity_rises: bool | None


class Kind(NamedTuple):
    """`simulate` makes a trial table."""

    simulate: Callable[[np.random.Generator, CohortSettings], pd.DataFrame]
    truth: Truth


def _run(
    subject: type[who.Subject],
    task: type[on.Task],
    random: np.random.Generator,
    size: CohortSettings,
) -> pd.DataFrame:
    """Subjects and task respond to each other, trial by trial. A few responses go unrecorded."""
    shown = task(random, size.participants, size.trials)
    cohort, nothing = subject(shown), np.zeros(size.participants)
    outcomes = [on.Outcome(np.zeros((size.participants, shown.samples)), nothing, nothing)]
    for trial in range(size.trials):
        evidence, side = shown.show(trial, outcomes[-1])
        outcomes.append(on.Outcome(evidence, side, cohort.choose(trial, evidence, outcomes[-1])))
        cohort.learn(outcomes[-1])
    evidence, side, choice = (np.stack(each, 1) for each in zip(*outcomes[1:], strict=True))
    choice = np.where(random.random(choice.shape) < _MISSED_SHARE, np.nan, choice > 0)
    session = np.broadcast_to(np.arange(size.trials) * _SESSIONS // size.trials + 1, choice.shape)
    return cohort_table(evidence, choice, target=np.where(side, side > 0, np.nan), session=session)


def _kind(subject: type[who.Subject], task: type[on.Task], truth: Truth) -> Kind:
    return Kind(partial(_run, subject, task), truth)


def _clicks(truth: Truth, **put_in: bool) -> Kind:
    return Kind(lambda random, size: click_cohort(random, size, **put_in), truth)


_FIXED, _PASSING = Truth(False, False, False), Truth(False, None, False)
_DRIFTS, _IMPROVES = Truth(False, True, None), Truth(False, True, True)
_SETTLES, _LEARNS = Truth(False, None, None), Truth(True, True, True)

KINDS = {
    "static": _clicks(_FIXED),
    "history": _clicks(_FIXED, history=True),
    "static_shared_stimuli": _clicks(_FIXED, history=True, shared_stimuli=True),
    "unequal_cues": _kind(who.Subject, on.UnequalCues, _FIXED),
    "correction_trials": _kind(who.LoseShift, on.CorrectionTrials, _FIXED),
    "compression_on_lingering_stimuli": _kind(who.Compressing, on.Lingering, _FIXED),
    "bias_learning_on_lingering_stimuli": _kind(who.BiasLearner, on.Lingering, _FIXED),
    "bias_learning_in_prior_blocks": _kind(who.BiasLearner, on.PriorBlocks, _FIXED),
    "bias_learning_on_cards": _kind(who.BiasLearner, on.Cards, _FIXED),
    "wandering_bias": _kind(who.WanderingBias, on.Lopsided, _FIXED),
    "serial_repulsion": _kind(who.Repelled, on.Task, _FIXED),
    "bound": _kind(who.Bounded, on.Task, _FIXED),
    "bound_on_curriculum": _kind(who.Bounded, on.Curriculum, _FIXED),
    "lapses_on_curriculum": _kind(who.Lapsing, on.Curriculum, _FIXED),
    "averaging_on_growing_trials": _kind(who.Averaging, on.GrowingTrials, _FIXED),
    "staircase": _kind(who.Lapsing, on.Staircase, _FIXED),
    "one_strength_staircase": _kind(who.Lapsing, on.OneStrengthStaircase, _FIXED),
    "slow_staircase": _kind(who.Subject, on.SlowStaircase, _FIXED),
    "difficulty_blocks": _kind(who.Lapsing, on.DifficultyBlocks, _FIXED),
    "attention_after_errors": _kind(who.Alerted, on.Task, _PASSING),
    "attention_with_two_cues": _kind(who.Alerted, on.TwoCues, _PASSING),
    "spells_of_inattention": _kind(who.Distractible, on.Task, _PASSING),
    "hebbian": _kind(who.Hebbian, on.Task, _SETTLES),
    "hebbian_with_lapses": _kind(who.SharpHebbian, on.Task, _SETTLES),
    "instructed_switches": _kind(who.Instructed, on.SwitchingRule, _DRIFTS),
    "fatigue": _kind(who.Tiring, on.Task, Truth(False, True, False)),
    "insight": _kind(who.Insightful, on.Task, _IMPROVES),
    "blind_improvement": _kind(who.BlindImprover, on.UnequalCues, _IMPROVES),
    "blind_improvement_with_two_cues": _kind(who.BlindImprover, on.TwoCues, _IMPROVES),
    "own_drift": _clicks(_DRIFTS, own_drift=True),
    "shared_drift": _clicks(_IMPROVES, shared_drift=True),
    "all_but_learning": _clicks(
        _IMPROVES, history=True, own_drift=True, shared_drift=True, shared_stimuli=True
    ),
    "learners": _clicks(_LEARNS, learns=True),
    "learners_with_history": _clicks(_LEARNS, learns=True, history=True),
    "delta": _kind(who.DeltaLearner, on.Task, Truth(True, None, None)),
    "delta_on_switching_rule": _kind(who.DeltaLearner, on.SwitchingRule, Truth(True, None, None)),
    "delta_on_growing_trials": _kind(who.DeltaLearner, on.GrowingTrials, Truth(True, None, None)),
    "delta_on_unequal_cues": _kind(who.NaiveLearner, on.UnequalCues, _LEARNS),
    "delta_with_one_strength": _kind(who.NaiveLearner, on.OneStrength, Truth(None, True, True)),
    "slow_delta": _kind(who.SlowLearner, on.Task, _LEARNS),
    "error_only": _kind(who.ErrorOnlyLearner, on.Task, _LEARNS),
    "reinforce": _kind(who.RewardLearner, on.Task, _LEARNS),
}
