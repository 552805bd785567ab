"""A generic recurrent network that learns to integrate, with nothing built in for it."""

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from evidence_learning.analysis.figure_tables.panels import points
from evidence_learning.theory.rows import findings
from evidence_learning.theory.settings import ModeSettings, NetworkSettings
from evidence_learning.theory.task import draw_trials, ideal_accuracy

_SAMPLES = 20
_BATCH = 256
_CHECKS = 30


class _Network(nn.Module):
    def __init__(self, units: int, sample_sd: float) -> None:
        super().__init__()
        self.sample_sd = sample_sd
        self.recurrent = nn.RNN(1, units, nonlinearity="tanh", batch_first=True)
        self.readout = nn.Linear(units, 1)

    def forward(self, evidence: NDArray) -> Tensor:
        """The log-odds of +1 after each sample."""
        inputs = torch.tensor(evidence / self.sample_sd, dtype=torch.float32)
        return self.readout(self.recurrent(inputs[..., None])[0])[..., 0]

    @torch.no_grad()
    def choose(self, evidence: NDArray) -> NDArray:
        """+1 or -1, had the trial ended after each sample."""
        return np.concatenate([self(part).sign().numpy() for part in np.array_split(evidence, 20)])


def nonlinear_table(mode: ModeSettings, settings: NetworkSettings, seed: int) -> pd.DataFrame:
    """Accuracy over training (a), accuracy by duration (b) and the kernel (c), on fresh trials."""
    random = np.random.default_rng(seed)
    torch.manual_seed(seed)
    network = _Network(settings.nonlinear_units, mode.noise * (mode.duration / _SAMPLES) ** 0.5)
    optimiser = torch.optim.Adam(network.parameters(), lr=3e-3)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, settings.nonlinear_steps)
    checks = np.unique(np.geomspace(1, settings.nonlinear_steps, _CHECKS).round().astype(int))
    check_evidence, check_label = draw_trials(random, mode, 10_000, _SAMPLES)
    learning = []
    for step in range(1, settings.nonlinear_steps + 1):
        evidence, label = draw_trials(random, mode, _BATCH, _SAMPLES)
        optimiser.zero_grad()
        # A loss after every sample trains all durations at once.
        nn.functional.softplus(
            -torch.from_numpy(label)[:, None] * network(evidence)
        ).mean().backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        if step in checks:
            learning.append(np.mean(network.choose(check_evidence)[:, -1] == check_label))

    evidence, label = draw_trials(random, mode, 200_000, _SAMPLES)
    choice = network.choose(evidence)
    time = np.arange(1, _SAMPLES + 1) * mode.duration / _SAMPLES
    accuracy, ideal = (choice == label[:, None]).mean(0), ideal_accuracy(mode, time)
    kernel = np.linalg.lstsq(evidence, choice[:, -1])[0]
    kernel /= kernel.mean()
    return pd.concat(
        [
            points("a", "network", x=checks, value=learning),
            points("a", "ideal", x=checks, value=ideal[-1]),
            points("b", "network", x=time, value=accuracy),
            points("b", "ideal", x=time, value=ideal),
            points("c", "network", x=time, value=kernel),
            points("c", "ideal", x=time, value=1.0),
            findings(
                {
                    "Nonlinear network: largest gap to the ideal accuracy": np.abs(
                        accuracy - ideal
                    ).max(),
                    "Nonlinear network: largest relative gap to a flat kernel": np.abs(
                        kernel - 1
                    ).max(),
                }
            ),
        ]
    )
