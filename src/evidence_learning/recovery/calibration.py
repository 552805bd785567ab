"""How often each claim passes in cohorts with and without error-driven learning."""

import zlib

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from evidence_learning.analysis.claims.kernel import KernelClaims
from evidence_learning.analysis.claims.learning import error_driven_learning, weights_change
from evidence_learning.analysis.claims.verdicts import ALPHA, claims_table
from evidence_learning.analysis.measures.kernels import Kernels
from evidence_learning.analysis.measures.regression import windowed_regression
from evidence_learning.analysis.settings import AnalysisSettings
from evidence_learning.recovery.bench import Bench, Methods
from evidence_learning.simulation.controls import KINDS, simulate_kind
from evidence_learning.simulation.settings import CohortSettings

# A study corrects for at most this many claims.
_CLAIMS_IN_A_STUDY = 21
_KEYS = ["kind", "participants", "trials", "claim"]


def judge_cohort(
    kind: str, size: CohortSettings, number: int, methods: Methods, analysis: AnalysisSettings
) -> pd.DataFrame:
    """Simulate one cohort, and give the p value of each claim that it puts to the test."""
    seed = [methods.seed, zlib.crc32(kind.encode()), size.participants, size.trials, number]
    table, truth = simulate_kind(KINDS[kind], size, seed)
    bench = Bench(table, methods)
    trials, dataset = bench.trials, bench.dataset
    drift = bench.fit("drift")
    fitted = [drift.held_out()]
    claims = [error_driven_learning(trials, fitted[0].predictions, dataset, methods.seed)]
    recovered = np.nan
    if KINDS[kind].learns:
        fitted.append(bench.fit("drift_learner", drift.selection).all_trials())
        course = fitted[-1].weights.groupby("trial").mean(numeric_only=True)
        recovered = np.corrcoef(course.to_numpy().ravel(), truth.mean(0).ravel())[0, 1]
    else:
        fitted.append(bench.fit("lr_history").held_out())
        claims.append(weights_change(trials, fitted[-1].predictions, dataset))
        windows = windowed_regression(trials, dataset, analysis)
        # The weights do end in a bump, so only the claims of change can be false.
        claims += KernelClaims(Kernels.from_regression(windows)).claims()[1:]
    return claims_table(claims)[["claim", "statistic", "p"]].assign(
        kind=kind,
        participants=size.participants,
        trials=size.trials,
        cohort=number,
        trajectory_r=recovered,
        fits_not_converged=sum((~tables.fits["converged"]).sum() for tables in fitted),
    )


def pass_rates(cohorts: pd.DataFrame) -> pd.DataFrame:
    """The share of cohorts in which a claim is supported, with its exact 95% interval.

    Each is judged against the method. Where the claim is false, no correction for other claims is
    made. Where it is true, the strictest correction that a study can make is.
    """
    rows = []
    for (kind, participants, trials, claim), own in cohorts.groupby(_KEYS, sort=False):
        is_false = (
            not KINDS[kind].learns if claim == "error_driven_learning" else KINDS[kind].static
        )
        if not is_false and claim not in ("error_driven_learning", "weights_change"):
            continue  # a drift need not be of the shape that a kernel claim is about
        passed = int((own["p"] < (ALPHA if is_false else ALPHA / _CLAIMS_IN_A_STUDY)).sum())
        low, high = binomtest(passed, len(own)).proportion_ci()
        rows.append(
            dict(zip(_KEYS, (kind, participants, trials, claim), strict=True))
            | {
                "claim_is_true": not is_false,
                "cohorts": len(own),
                "supported": passed,
                "rate": passed / len(own),
                "low": low,
                "high": high,
                "lowest_trajectory_r": own["trajectory_r"].min(),
                "fits_not_converged": own["fits_not_converged"].sum(),
            }
        )
    return pd.DataFrame(rows)
