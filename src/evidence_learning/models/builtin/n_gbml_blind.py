"""N-GBML without a learning rate: it pools participants and decays, but never sees an error."""

from dataclasses import replace

from evidence_learning.models.builtin.n_gbml import NetworkLearner
from evidence_learning.models.interface import Parameter


class BlindNetwork(NetworkLearner):
    needs_feedback = False

    def parameters(self, strength: float) -> dict[str, Parameter]:
        parameters = super().parameters(strength)
        del parameters["learning_rate"]
        # Decay is its only way to change, and at 0 the start and the end would be the same.
        start = min(2 / self.dataset.mean_trials, self.settings.max_decay)
        return parameters | {"decay": replace(parameters["decay"], start=start)}
