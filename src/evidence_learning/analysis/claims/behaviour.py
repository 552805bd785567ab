"""Claims about errors and reaction times."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evidence_learning.analysis.claims.effects import FALLS, RISES, Claim, Mean
from evidence_learning.analysis.figure_tables.learning_curves import ABSENT, behaviour
from evidence_learning.analysis.measures.difficulty import difficulty_levels, ease
from evidence_learning.analysis.measures.logistic import residual
from evidence_learning.analysis.measures.windows import block_starts, stacked

# The smallest effects of interest: over the experiment, and per SD of difficulty.
_SMALLEST = {"error": (0.02, 0.01), "rt": (0.05, 0.01)}
_LEAST_TRIALS = 20
_NO_VARIATION = "There is no variation to compare."


def behaviour_claims(trials: pd.DataFrame) -> list[Claim]:
    """Practice with difficulty held equal, and difficulty with practice held equal."""
    outcomes, net = behaviour(trials), ease(trials)
    # On a log scale, a participant's unit of time changes no slope.
    outcomes["rt"] = np.log(outcomes["rt"].where(outcomes["rt"] > 0))
    last = trials.groupby("participant")["trial"].transform("max")
    practice = ((trials["trial"] - 1) / (last - 1)).to_numpy()
    difficulty = (-net / (net.std() or 1)).to_numpy()
    levels = pd.get_dummies(difficulty_levels(trials), dtype=float).to_numpy()
    # A line within each level holds difficulty equal even where a curriculum moves through it.
    by_difficulty = np.hstack([levels, levels * difficulty[:, None]])
    by_practice = np.column_stack([np.ones(len(trials)), practice])
    tests = (
        ("fall{}", "fall with practice", ", first to last trial", practice, by_difficulty, FALLS),
        (
            "rise{}_with_difficulty",
            "rise with difficulty",
            " per SD of difficulty",
            difficulty,
            by_practice,
            RISES,
        ),
    )
    claims = []
    for column, prefix, label, subject in (
        ("error", "errors", "error rate", "Errors"),
        ("rt", "rt", "log RT", "Reaction times"),
    ):
        outcome = outcomes[column].to_numpy(float)
        for test, smallest in zip(tests, _SMALLEST[column], strict=True):
            name, statement, per, cause, controls, sign = test
            heading = (f"{prefix}_{name.format('s' * (column == 'rt'))}", f"{subject} {statement}.")
            found = _slopes(trials, outcome, cause, controls)
            if not found:
                absent = np.isnan(outcome).all()
                claims.append(Claim(*heading, note=ABSENT[column] if absent else _NO_VARIATION))
                continue
            slopes, errors, influence = zip(*found.values(), strict=True)
            measure = Mean(
                f"change in {label}{per}",
                found,
                slopes,
                sign,
                smallest,
                errors,
                stacked([*influence]),
            )
            claims.append(Claim(*heading, [measure]))
    return claims


def _slopes(
    trials: pd.DataFrame, outcome: NDArray, cause: NDArray, controls: NDArray
) -> dict[str, tuple[float, float, NDArray]]:
    """Each participant's least-squares slope, its standard error, and each block's share."""
    found, trial = {}, trials["trial"].to_numpy() - 1
    for participant, rows in trials.groupby("participant", sort=False).indices.items():
        rows = rows[~np.isnan(outcome[rows])]
        if len(rows) < _LEAST_TRIALS or np.ptp(outcome[rows]) == 0:
            continue
        both = np.column_stack([cause[rows], outcome[rows]])
        x, y = residual(both, controls[rows]).T
        if x.var() > 1e-9:
            slope = x @ y / (x @ x)
            left = (y - slope * x) * np.sqrt(len(x) / (len(x) - controls.shape[1] - 1))
            influence = np.add.reduceat(x * left / (x @ x), block_starts(trial[rows]))
            # Blocks allow for slow and fast spells, which can only add to the error.
            variance = max(influence @ influence, left.var() / (x @ x))
            found[participant] = (slope, variance**0.5, influence)
    return found
