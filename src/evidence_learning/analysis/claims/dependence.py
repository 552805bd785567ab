"""The claim that learning accounts for the dependence between trials."""

import numpy as np

from evidence_learning.analysis.claims.effects import (
    ALPHA,
    RISES,
    Claim,
    Effect,
    Mean,
    Units,
    weakest,
)
from evidence_learning.analysis.claims.feedback import ERROR_DRIVEN
from evidence_learning.analysis.figure_tables.panels import NO_LEARNER
from evidence_learning.analysis.measures.history import OBSERVED, TERMS, HistoryEffects

_HEADING = ("learning_explains_history", "Learning accounts for the dependence between trials.")


def dependence_claim(history: HistoryEffects | None, model: str) -> Claim:
    """It fails if the learner reliably misses over half of any history effect, and holds if the
    data show one and the learner reliably reproduces over half of each."""
    if history is None:
        return Claim(*_HEADING, note=NO_LEARNER)
    note = f"Simulated from {model}. See history.csv."
    return Claim(*_HEADING, [_Reproduced(history, model)], note, rests_on=ERROR_DRIVEN)


class _Reproduced:
    def __init__(self, history: HistoryEffects, model: str) -> None:
        observed, simulated = history.effects[OBSERVED], history.effects[model]
        self._present, self._halves = [], []
        for column, term in enumerate(TERMS):
            influence = history.influence[..., column]
            errors, labels = np.linalg.norm(influence, axis=1), observed.index
            name = f"observed effect of {term}"
            self._present.append(Mean(name, labels, observed[term], RISES, 0, errors, influence))
            name, beyond = (
                f"simulated less half of the {name}",
                simulated[term] - observed[term] / 2,
            )
            # Each simulated run is as noisy as the data.
            errors = errors * np.sqrt(1 / 4 + 1 / history.runs)
            self._halves.append(
                {
                    agrees: Mean(name, labels, beyond, sign, 0, errors, influence / 2)
                    for agrees, sign in ((True, 1), (False, -1))
                }
            )

    def effect(self, units: Units = None) -> Effect:
        present = [measure.effect(units) for measure in self._present]
        halves = [
            half[effect.agrees].effect(units)
            for effect, half in zip(present, self._halves, strict=True)
            if effect.p < ALPHA / len(TERMS)
        ]
        if halves:
            return weakest(halves)
        shown = min(present, key=lambda effect: effect.p)
        remark = "The data show no reliable dependence to account for."
        return shown._replace(p=np.nan, ruled_out=False, remark=remark)
