"""A simulated cohort of gated learners on the paper's click task.

Their learning, their early bump and their falling RTs are all put in here, so results on this
cohort show what the methods can find and nothing about people.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evidence_learning.compute.deferred import Tensor, torch
from evidence_learning.compute.scan import Scanned, scan
from evidence_learning.compute.stimuli import Stimuli
from evidence_learning.data.columns import sample_names, side_of
from evidence_learning.data.recording import Origin, Recording
from evidence_learning.models.bounded_rational import CLICK_PROBABILITY, rate_profile
from evidence_learning.simulation.settings import CohortSettings

_TIMEOUT_SHARE = 0.003
_DISTRACTED_SHARE = 0.005


def simulate_cohort(settings: CohortSettings, seed: int) -> pd.DataFrame:
    """The cohort as a trial table."""
    return _cohort(settings, np.random.default_rng(seed))[0]


def simulate_with_weights(
    settings: CohortSettings, seed: list[int]
) -> tuple[pd.DataFrame, NDArray]:
    """The cohort, and its true weights as [participant, trial, position]."""
    table, learners = _cohort(settings, np.random.default_rng(seed))
    return table, learners.drive().numpy()


def _cohort(
    settings: CohortSettings, random: np.random.Generator
) -> tuple[pd.DataFrame, "Scanned"]:
    shape = (settings.participants, settings.trials)
    clicks = draw_clicks(random, settings)
    learners = run_gated_learners(random, clicks)
    probability = learners.logits().sigmoid().numpy()
    choice = (random.random(shape) < probability).astype(float)
    rt = _reaction_times(random, np.abs(clicks.sum(-1)))
    timeout = random.random(shape) < _TIMEOUT_SHARE
    choice[timeout] = rt[timeout] = np.nan

    return cohort_table(clicks, choice, rt=rt), learners


def simulated_recording(settings: CohortSettings, seed: int) -> Recording:
    """The cohort, under a name that says what it is."""
    source = f"Simulated gated learners on the click task, seed {seed}"
    return Recording(simulate_cohort(settings, seed), Origin(source=source))


def cohort_table(clicks: NDArray, choice: NDArray, **others: NDArray) -> pd.DataFrame:
    """A trial table from arrays [participant, trial], marked as simulated."""
    participants, trials, samples = clicks.shape
    labels = [f"simulated-{number:03d}" for number in range(1, participants + 1)]
    table = pd.DataFrame(
        {
            "participant": np.repeat(labels, trials),
            "trial": np.tile(np.arange(1, trials + 1), participants),
            "choice": choice.ravel(),
            "target": side_of(clicks.sum(-1)).ravel(),
            **{name: values.ravel() for name, values in others.items()},
            "simulated": True,
        }
    )
    evidence = pd.DataFrame(clicks.reshape(len(table), -1), columns=sample_names(samples))
    return pd.concat([table, evidence], axis=1)


def draw_clicks(random: np.random.Generator, settings: CohortSettings) -> NDArray[np.float64]:
    """[participant, trial, position]: +1 or -1, with each side favoured on half of the trials."""
    shape = (settings.participants, settings.trials)
    favoured = random.permuted(np.broadcast_to(np.resize([1.0, -1.0], shape[1]), shape), axis=1)
    agrees = random.random((*shape, settings.samples)) < CLICK_PROBABILITY
    return favoured[..., None] * np.where(agrees, 1.0, -1.0)


def run_gated_learners(random: np.random.Generator, clicks: NDArray[np.float64]) -> Scanned:
    """Draw each participant's parameters and run them through their clicks."""
    participants, _, samples = clicks.shape

    def around(median: float, log_sd: float) -> Tensor:
        return torch.from_numpy(random.lognormal(np.log(median), log_sd, participants))

    profile = rate_profile(samples, steepness=around(1.2, 0.15), onset=around(4.0, 0.15))
    target = torch.from_numpy(side_of(clicks.sum(-1)))
    return scan(
        start=around(0.1, 0.3)[:, None, None].expand(-1, 1, samples),
        rate=(around(0.02, 0.4)[:, None] * profile)[:, None],
        decay=around(0.003, 0.4)[:, None],
        offset=torch.from_numpy(random.normal(0, 0.15, (participants, 1))),
        stimuli=Stimuli(torch.from_numpy(clicks), torch.arange(participants), target),
    )


def _reaction_times(random: np.random.Generator, ease: NDArray[np.float64]) -> NDArray[np.float64]:
    participants, trials = ease.shape
    own_pace = random.normal(np.log(0.4), 0.25, (participants, 1))
    unpractised = 0.4 * np.exp(-np.arange(trials) / 200)
    rt = random.lognormal(own_pace + unpractised - 0.025 * ease, 0.35)
    return rt + (random.random(ease.shape) < _DISTRACTED_SHARE) * random.uniform(2, 6, ease.shape)
