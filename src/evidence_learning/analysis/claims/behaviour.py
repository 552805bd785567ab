"""Claims about errors and reaction times, which need no model."""

import numpy as np
import pandas as pd

from evidence_learning.analysis.claims.verdicts import FALLS, RISES, Claim, Measure
from evidence_learning.analysis.figure_tables.learning_curves import ABSENT, behaviour
from evidence_learning.analysis.measures.difficulty import difficulty_levels, ease
from evidence_learning.analysis.measures.statistics import shared_trial_variance
from evidence_learning.analysis.measures.windows import by_participant


def behaviour_claims(trials: pd.DataFrame) -> list[Claim]:
    """Practice with difficulty held equal, and difficulty with practice held equal."""
    outcomes = behaviour(trials)
    practice, net = trials["trial"] / 100, ease(trials)
    difficulty = -net / (net.std() or 1)
    levels = pd.get_dummies(difficulty_levels(trials), dtype=float)
    trend = pd.DataFrame({"constant": 1.0, "practice": practice})
    claims = []
    for column, name, label, subject in (
        ("error", "errors", "error rate", "Errors"),
        ("rt", "rt", "RT (s)", "Reaction times"),
    ):
        s = "s" if name == "rt" else ""
        for claim, statement, per, cause, controls, sign in (
            (f"fall{s}", "fall with practice", "100 trials", practice, levels, FALLS),
            (
                f"rise{s}_with_difficulty",
                "rise with difficulty",
                "SD of difficulty",
                difficulty,
                trend,
                RISES,
            ),
        ):
            slopes, shared = _slopes(trials, outcomes[column], cause, controls)
            measures = [Measure(f"change in {label} per {per}", slopes, sign, shared)]
            reason = (
                ABSENT[column] if outcomes[column].isna().all() else "Difficulty does not vary."
            )
            found = (measures, "") if slopes.notna().any() else ([], reason)
            claims.append(Claim(f"{name}_{claim}", f"{subject} {statement}.", *found))
    return claims


def _slopes(
    trials: pd.DataFrame, outcome: pd.Series, cause: pd.Series, controls: pd.DataFrame
) -> tuple[pd.Series, float]:
    """Each participant's least-squares slope of `outcome` on `cause`, and their shared variance."""
    both, nuisance = np.column_stack([cause, outcome]), controls.to_numpy()
    slopes, influence = {}, np.zeros(len(trials))
    for participant, rows in trials.groupby("participant", sort=False).indices.items():
        rows = rows[~np.isnan(both[rows, 1])]
        x, y = (both[rows] - nuisance[rows] @ np.linalg.lstsq(nuisance[rows], both[rows])[0]).T
        if x @ x < 1e-9:
            slopes[participant] = np.nan
            continue
        # Rounding leaves a constant outcome with a tiny slope, whose sign can be shared.
        slopes[participant] = slope = np.round(x @ y / (x @ x), 12)
        influence[rows] = x * (y - slope * x) / (x @ x)
    return pd.Series(slopes), shared_trial_variance(by_participant(trials, influence))
