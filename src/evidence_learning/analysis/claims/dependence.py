"""The claim that learning accounts for the dependence between trials."""

import numpy as np

from evidence_learning.analysis.claims.verdicts import RISES, Claim, Measure
from evidence_learning.analysis.figure_tables.panels import NO_LEARNER
from evidence_learning.analysis.measures.history import OBSERVED, TERMS, HistoryEffects

_HEADING = ("learning_explains_history", "Learning accounts for the dependence between trials.")


def dependence_claim(history: HistoryEffects | None, model: str | None) -> Claim:
    """It fails if the learner misses any history effect. It holds only if the data show one and
    the learner reproduces more than half of it, so weak data cannot support it."""
    if history is None or model is None:
        return Claim(*_HEADING, note=NO_LEARNER)
    observed, simulated = history.effects[OBSERVED], history.effects[model]
    shared = history.shared_variance
    note = f"Simulated from {model}. See history.csv."

    gaps = [
        Measure(
            f"observed less simulated effect of {term}",
            observed[term] - simulated[term],
            RISES,
            shared[term],
        )
        for term in TERMS
    ]
    missed = [gap for gap in gaps if gap.differs_from_zero(len(TERMS))]
    if missed:
        worst = max(missed, key=lambda gap: abs(gap.estimate.value))
        ruling = ("not supported", "The data and the learner differ in this history effect.")
        return Claim(*_HEADING, [worst], note, ruling=ruling)

    present = [
        term
        for term in TERMS
        if Measure(term, observed[term], RISES, shared[term]).differs_from_zero(len(TERMS))
    ]
    if not present:
        ruling = ("inconclusive", "The data show no reliable dependence to account for.")
        return Claim(*_HEADING, gaps, note, ruling=ruling)
    reproduced = [
        Measure(
            f"simulated less half of the observed effect of {term}",
            simulated[term] - observed[term] / 2,
            int(np.sign(observed[term].mean())),
            shared[term] / 4,
        )
        for term in present
    ]
    return Claim(*_HEADING, reproduced, note)
