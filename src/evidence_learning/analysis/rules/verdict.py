"""When a learning rule is supported.

Predicting better than no learning is not enough. Attention, or a gain that rises after errors,
moves the weights along the task's own, just as feedback does on average. Only
`error_driven_learning` sets those aside, so no feedback rule is supported without it, and its known
error rate bounds that of all the feedback rules together.
"""

from evidence_learning.analysis.claims.effects import Effect
from evidence_learning.analysis.claims.feedback import ERROR_DRIVEN
from evidence_learning.analysis.claims.verdicts import (
    INCONCLUSIVE,
    NOT_APPLICABLE,
    NOT_SUPPORTED,
    SUPPORTED,
)

SMALLEST_GAIN = 0.0002
"""Nats per trial: what tracking an SD of about 0.05 in the log-odds would gain."""


def beaten(own: str, top: str, top_verdict: str, *, alike: bool) -> tuple[str, str]:
    """The verdict on a rule that the top one beats. `alike` rules agree on using feedback.

    A near relative of a supported rule still shows learning of its kind. Any other imitates it.
    """
    if own == top_verdict == SUPPORTED and alike:
        return SUPPORTED, f"It predicts better than no learning, but reliably worse than {top}."
    return NOT_SUPPORTED, f"It predicts reliably worse than {top}."


def rule_verdict(gain: Effect, lowest_rate: float, feedback_verdict: str | None) -> tuple[str, str]:
    """The verdict and its reason. A blind rule has no `feedback_verdict`."""
    if not gain.holds and gain.ruled_out:
        return NOT_SUPPORTED, f"The data exclude a gain of {SMALLEST_GAIN} nats a trial."
    if not gain.holds:
        return INCONCLUSIVE, "It does not predict reliably better than no learning."
    but = "It predicts better than no learning, but"
    if not lowest_rate > 0:
        return INCONCLUSIVE, f"{but} its rate may be 0: the gain may be all in the side bias."
    if feedback_verdict == NOT_APPLICABLE:
        return INCONCLUSIVE, (
            f"{but} {ERROR_DRIVEN} cannot be tested here, so attention could explain that."
        )
    if feedback_verdict not in (None, SUPPORTED):
        return str(feedback_verdict), (
            f"{but} {ERROR_DRIVEN}, which sets aside changes of attention and bias, is "
            f"{feedback_verdict}."
        )
    return SUPPORTED, ""
