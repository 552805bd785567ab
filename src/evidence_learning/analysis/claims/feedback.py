"""The claim that feedback moves the weights. `measures/feedback_trace.py` has the method."""

import numpy as np
from scipy.special import ndtr, ndtri, owens_t

from evidence_learning.analysis.claims.effects import RISES, Claim, Effect, Mean, Units
from evidence_learning.analysis.measures.feedback_trace import MEMORIES, Trace
from evidence_learning.analysis.measures.participants import Participants
from evidence_learning.analysis.measures.windows import stacked
from evidence_learning.data.dataset import Dataset

ERROR_DRIVEN = "error_driven_learning"
SMALLEST_TRACE = 0.02
"""The smallest learning rate of interest adds this SD to the log-odds of later choices."""

_HEADING = (ERROR_DRIVEN, "Feedback moves the weights, beyond drift and history.")
_ASSUMED = (
    "Feedback was assumed: the data name no correct side, so every trial is taken to have shown "
    "the sign of its summed evidence. Declare data.feedback."
)


def error_driven_learning(participants: Participants, dataset: Dataset) -> Claim:
    """Whether later choices on similar evidence follow the feedback that could not be foreseen."""
    if not dataset.feedback:
        return Claim(*_HEADING, note="No trial has feedback.")
    if not participants.traces:
        return Claim(
            *_HEADING,
            note="This needs trials whose evidence varies in more than one way. With one strength "
            "a trial, learning only changes the gain, as attention does: see sensitivity_rises.",
        )
    strict = _BestMemory("strict learning rate", participants.strict_traces, dataset)
    rate = _BestMemory("learning rate", participants.traces, dataset, strict)
    note = _ASSUMED * dataset.feedback_assumed
    return Claim(*_HEADING, [rate], note, beside=[strict, *rate.by_memory])


class _BestMemory:
    """The learning rate at the memory that shows it best, with a p value for having chosen it."""

    def __init__(
        self,
        name: str,
        traces: dict[str, Trace],
        dataset: Dataset,
        strict: "_BestMemory | None" = None,
    ) -> None:
        self._name, self._strict = name, strict
        terms = stacked([trace.terms for trace in traces.values()])
        information = np.array([trace.information for trace in traces.values()])
        # A rate is per squared unit of the user's evidence.
        unit = dataset.evidence_rms**2
        self._reach = np.array([trace.reach for trace in traces.values()]) * unit
        # Over no information there is no estimate.
        terms /= np.where(information > 0, information * unit, np.nan)[:, None]
        errors = np.linalg.norm(terms, axis=1)
        scaled = terms / errors[:, None]
        self._alike = np.nan_to_num((scaled[..., 1:] * scaled[..., :-1]).sum(1))
        self.by_memory = [
            Mean(
                f"{name} with a memory of {memory} trials",
                traces,
                terms[..., column].sum(1),
                RISES,
                SMALLEST_TRACE / np.median(self._reach[:, column]),
                errors[:, column],
                terms[..., column],
            )
            for column, memory in enumerate(MEMORIES)
        ]

    def effect(self, units: Units = None) -> Effect:
        effects = [measure.effect(units) for measure in self.by_memory]
        z = np.array([ndtri(each.p / 2) * (-1 if each.agrees else 1) for each in effects])
        if np.isnan(z).all():
            return Effect(self._name)
        column = int(np.nanargmax(z))
        best, rows = effects[column], self.by_memory[column].rows(units)
        # Hunter's bound on the chance that any memory does as well. Neighbours are alike.
        alike = self._alike[rows].mean(0).clip(-0.999, 1)
        size = min(abs(z[column]), 37.0)
        chance = ndtr(-size) + 2 * owens_t(size, np.sqrt((1 - alike) / (1 + alike))).sum()
        found = best._replace(
            p=min(1.0, 2 * chance),
            memory=MEMORIES[column],
            ruled_out=all(each.ruled_out for each in effects),
        )
        return found._replace(remark=self._remark(found, effects, units)) if self._strict else found

    def _remark(self, found: Effect, effects: list[Effect], units: Units) -> str:
        assert self._strict
        if not found.holds:
            limits = ", ".join(f"{max(each.high, 0):.2g}" for each in effects)
            memories = ", ".join(map(str, MEMORIES))
            return f"At memories of {memories} trials, rates above {limits} are excluded."
        strict = self._strict.effect(units)
        p = "p < 0.001" if strict.p < 0.001 else f"p = {strict.p:.2g}"
        if strict.holds:
            return f"The stricter test, which also rules out self-teaching, agrees ({p})."
        return f"The stricter test does not rule out that the participants teach themselves ({p})."
