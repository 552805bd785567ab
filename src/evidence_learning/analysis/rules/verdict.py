"""When a learning rule is supported.

Predicting better than no learning is not enough. Attention, or a gain that rises after errors,
moves the weights along the task's own, just as feedback does on average. Only
`error_driven_learning` sets those aside, so no feedback rule is supported without it, and its known
error rate bounds that of all the feedback rules together.
"""

from typing import NamedTuple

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


class Entry(NamedTuple):
    """What the race found about one rule."""

    name: str
    uses_feedback: bool
    gain: Effect
    lowest_rate: float
    """The lower end of the interval of its rate for the weights."""


def rule_verdict(own: Entry, beaten_by: Entry | None, feedback_verdict: str) -> tuple[str, str]:
    """The verdict and its reason. `beaten_by` is the top entrant, if it is reliably better.

    A near relative of a supported rule still shows learning of its kind. Any other imitates it.
    """
    verdict, reason = _against_no_learning(own, feedback_verdict)
    if beaten_by is None:
        return verdict, reason
    alike = own.uses_feedback == beaten_by.uses_feedback
    worse = f"reliably worse than {beaten_by.name}."
    if alike and verdict == _against_no_learning(beaten_by, feedback_verdict)[0] == SUPPORTED:
        return SUPPORTED, f"It predicts better than no learning, but {worse}"
    return NOT_SUPPORTED, f"It predicts {worse}"


def _against_no_learning(own: Entry, feedback_verdict: str) -> tuple[str, str]:
    gain = own.gain
    if not gain.holds and gain.ruled_out:
        return NOT_SUPPORTED, f"The data exclude a gain of {SMALLEST_GAIN} nats a trial."
    if not gain.holds:
        return INCONCLUSIVE, "It does not predict reliably better than no learning."
    but = "It predicts better than no learning, but"
    if not own.lowest_rate > 0:
        return INCONCLUSIVE, f"{but} its rate may be 0: the gain may be all in the side bias."
    if not own.uses_feedback or feedback_verdict == SUPPORTED:
        return SUPPORTED, ""
    if feedback_verdict == NOT_APPLICABLE:
        return INCONCLUSIVE, (
            f"{but} {ERROR_DRIVEN} cannot be tested here, so attention could explain that."
        )
    return feedback_verdict, (
        f"{but} {ERROR_DRIVEN}, which sets aside changes of attention and bias, is "
        f"{feedback_verdict}."
    )
