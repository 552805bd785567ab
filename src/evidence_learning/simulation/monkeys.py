"""Simulated monkeys that learn a random-dot task by the poster's ODE.

The design is that of Law and Gold (2008), whose data are not available. The learners' parameters
are made up, so these data test the method and say nothing about monkeys.
"""

import numpy as np
import pandas as pd

from evidence_learning.compute.deferred import torch
from evidence_learning.models.mode_learning import course, stimulus_classes, unit_margin
from evidence_learning.models.psychometric import probit_logits

_COHERENCES = np.array([0, 3.2, 6.4, 12.8, 25.6, 51.2, 99.9]) / 100
_SHORTEST, _LONGEST = 0.1, 1.5


def simulate_monkeys(sessions: list[int], trials_per_session: int, seed: int) -> pd.DataFrame:
    """A trial table with the generating `true_signal`, `true_gain` and `true_leak` beside it."""
    random = np.random.default_rng(seed)
    return pd.concat(
        [
            _monkey(random, number, count, trials_per_session)
            for number, count in enumerate(sessions, 1)
        ],
        ignore_index=True,
    )


def _monkey(
    random: np.random.Generator, number: int, sessions: int, per_session: int
) -> pd.DataFrame:
    trials = sessions * per_session
    side = random.choice([-1.0, 1.0], trials)
    coherence = random.choice(_COHERENCES, trials)
    duration = np.exp(random.uniform(np.log(_SHORTEST), np.log(_LONGEST), trials))

    def around(median: float) -> torch.Tensor:
        return torch.from_numpy(median * random.lognormal(0, 0.2, 1))

    signal, stimuli = around(12), stimulus_classes(coherence, duration)
    gain, leak = course(around(0.02), around(-6), around(800 / trials), signal, [stimuli], trials)
    margin = (
        signal
        * torch.from_numpy(side * coherence)
        * unit_margin(gain, leak, torch.from_numpy(duration))
    )
    response = {"lapse": around(0.03), "bias": torch.from_numpy(random.normal(0, 0.05, 1))}
    columns = {
        "participant": f"simulated-monkey-{number}",
        "trial": np.arange(trials) + 1,
        "session": (np.arange(trials) // per_session + 1).astype(str),
        "choice": (
            random.logistic(size=trials) < probit_logits(margin, response)[0].numpy()
        ).astype(float),
        "target": (side + 1) / 2,
        "duration": duration,
        "x1": side * coherence,
        "simulated": True,
        "true_signal": signal.item(),
        "true_gain": gain[0].numpy(),
        "true_leak": leak[0].numpy(),
    }
    return pd.DataFrame(columns)
