"""How often each claim is supported in cohorts of which it is true, and of which it is false."""

import zlib

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from evidence_learning.analysis.claims.families import model_free_claims
from evidence_learning.analysis.claims.verdicts import (
    NOT_APPLICABLE,
    NOT_SUPPORTED,
    SUPPORTED,
    Families,
    judge,
)
from evidence_learning.config import Config
from evidence_learning.recovery.studies import study_of
from evidence_learning.simulation.kinds import KINDS
from evidence_learning.simulation.settings import CohortSettings

_KEYS = ["kind", "participants", "trials", "claim"]
_NEED_CHANGE = [
    "kernel_flat_to_bump",
    "slope_turns_negative",
    "early_weights_rise_late_fall",
    "change_comes_early",
]


def judge_cohort(kind: str, size: CohortSettings, number: int, config: Config) -> pd.DataFrame:
    """Simulate one cohort, and give the verdict on each claim whose truth is known."""
    seed = [config.seed, zlib.crc32(kind.encode()), size.participants, size.trials, number]
    study = study_of(KINDS[kind].simulate(np.random.default_rng(seed), size), config)
    truth = KINDS[kind].truth._asdict()
    if truth["weights_change"] is False:
        truth |= dict.fromkeys(_NEED_CHANGE, False)
    return against_truth(model_free_claims(study.trials, study.dataset), truth, kind, size, number)


def against_truth(
    families: Families, truth: dict[str, bool | None], kind: str, size: CohortSettings, number: int
) -> pd.DataFrame:
    """The rows of `cohorts.csv` for one cohort."""
    return pd.DataFrame(
        {
            "claim": each.claim.name,
            "claim_is_true": truth[each.claim.name],
            "verdict": each.verdict,
            "statistic": each.effect.statistic,
            "p": each.effect.p,
        }
        for each in judge(families)
        if truth.get(each.claim.name) is not None and each.verdict != NOT_APPLICABLE
    ).assign(kind=kind, participants=size.participants, trials=size.trials, cohort=number)


def pass_rates(cohorts: pd.DataFrame) -> pd.DataFrame:
    """The share of cohorts in which a claim is supported, with its exact 95% interval."""
    rows = []
    for keys, own in cohorts.groupby([*_KEYS, "claim_is_true"], sort=False):
        passed = int((own["verdict"] == SUPPORTED).sum())
        low, high = binomtest(passed, len(own)).proportion_ci()
        rows.append(
            dict(zip([*_KEYS, "claim_is_true"], keys, strict=True))
            | {
                "cohorts": len(own),
                "supported": passed,
                "not_supported": int((own["verdict"] == NOT_SUPPORTED).sum()),
                "rate": passed / len(own),
                "low": low,
                "high": high,
                "lowest_trajectory_r": own["trajectory_r"].min(),
            }
        )
    return pd.DataFrame(rows)
