"""From measured effects to verdicts, corrected for the number of claims."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import stdtr

from evidence_learning.analysis.measures.statistics import MIN_PARTICIPANTS, Estimate, group_mean

ALPHA = 0.05
RISES, FALLS = 1, -1
TOO_FEW = f"A test needs at least {MIN_PARTICIPANTS} participants."


@dataclass(frozen=True)
class Measure:
    """An effect that a claim predicts."""

    name: str
    values: pd.Series
    """One independent value per unit: a participant, or a separately fitted group."""
    expected: int
    """The predicted sign."""
    shared_variance: float = 0.0
    own: pd.Series | None = None
    """Each unit's own result, where `values` only give its share in a ratio of group means."""

    @property
    def estimate(self) -> Estimate:
        """The mean over units."""
        return group_mean(self.values).widened(self.shared_variance)

    @np.errstate(invalid="ignore", divide="ignore")
    def support(self) -> float:
        """Student's t, positive if the effect has the predicted sign; lowest if there is none."""
        value, error, _ = self.estimate
        return -np.inf if np.isnan(value) else float(np.nan_to_num(self.expected * value / error))

    def p(self, sign: int | None = None) -> float:
        """The two-sided p value if the effect has this sign (by default the predicted), or 1."""
        count = self.estimate.participants
        if count < MIN_PARTICIPANTS:
            return np.nan
        t = self.support() * (sign or self.expected) * self.expected
        return float(2 * stdtr(count - 1, -t)) if t > 0 else 1.0

    def differs_from_zero(self, among: int) -> bool:
        """Whether the effect is reliable in either direction, as one of `among` looked at."""
        return min(self.p(RISES), self.p(FALLS)) < ALPHA / among


@dataclass(frozen=True)
class Claim:
    """A statement that holds only if all of its measures do."""

    name: str
    statement: str
    measures: list[Measure] = field(default_factory=list)
    """Empty if the claim does not apply to these data, and `note` then says why."""
    note: str = ""
    unit: str = "participants"
    by_construction: bool = False
    ruling: tuple[str, str] | None = None
    """A verdict and its reason, which stand whatever the measures' p values are."""

    def holds(self) -> bool:
        """Whether every measure is reliable, before any correction."""
        return bool(self.measures) and all(measure.p() < ALPHA for measure in self.measures)


def claims_table(claims: list[Claim]) -> pd.DataFrame:
    """One row per claim, which shows the weakest of its measures."""
    weakest = [min(claim.measures, key=Measure.support, default=None) for claim in claims]
    p = np.array([measure.p() if measure else np.nan for measure in weakest])
    p[[any(np.isnan(measure.p()) for measure in claim.measures) for claim in claims]] = np.nan
    # A claim that is ruled on still counts as one of the family, but its p value decides nothing.
    ruled = np.array([claim.ruling is not None for claim in claims])
    p_adjusted = np.where(ruled, np.nan, holm(np.where(ruled & ~np.isnan(p), 1, p)))
    rows = []
    for claim, measure, adjusted in zip(claims, weakest, p_adjusted, strict=True):
        verdict, reason = _verdict(claim, measure, adjusted)
        rows.append(
            {
                "claim": claim.name,
                "statement": claim.statement,
                "verdict": verdict,
                **(_numbers(measure) if measure else dict.fromkeys(_NUMBERS, np.nan)),
                "p": np.nan if claim.ruling or not measure else measure.p(),
                "p_adjusted": adjusted,
                "unit": claim.unit,
                "by_construction": claim.by_construction,
                "note": f"{reason} {claim.note}".strip(),
            }
        )
    return pd.DataFrame(rows)


def measures_table(claims: list[Claim]) -> pd.DataFrame:
    """Every measure of every claim."""
    rows = [{"claim": claim.name, **_numbers(m)} for claim in claims for m in claim.measures]
    return pd.DataFrame(rows, columns=["claim", *_NUMBERS])


def individual_table(claims: list[Claim]) -> pd.DataFrame:
    """Each participant's own value of each measure that is taken per participant."""
    rows = [
        (claim.name, measure.name, participant, value)
        for claim in claims
        if claim.unit == "participants"
        for measure in claim.measures
        for participant, value in (measure.values if measure.own is None else measure.own).items()
    ]
    return pd.DataFrame(rows, columns=["claim", "measure", "participant", "value"])


def holm(p: NDArray) -> NDArray:
    """Holm's adjustment over the p values that are not NaN."""
    order = np.argsort(p)[: (~np.isnan(p)).sum()]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted


_NUMBERS = ["measure", "statistic", "low", "high", "n", "p"]


def _numbers(measure: Measure) -> dict[str, object]:
    estimate = measure.estimate
    numbers = (*map(float, (estimate.value, *estimate.interval())), int(estimate.participants))
    return dict(zip(_NUMBERS, (measure.name, *numbers, measure.p()), strict=True))


def _verdict(claim: Claim, weakest: Measure | None, adjusted: float) -> tuple[str, str]:
    if weakest is None:
        return "not applicable", ""
    if claim.ruling and len(weakest.values) >= MIN_PARTICIPANTS:
        return claim.ruling
    if np.isnan(adjusted):
        return "inconclusive", TOO_FEW
    if adjusted < ALPHA:
        return "supported", ""
    if weakest.p() < ALPHA:
        return "inconclusive", "It holds before the correction for multiple claims, but not after."
    if weakest.p(-weakest.expected) < ALPHA:
        return "not supported", "The effect goes the other way."
    return "not supported", "The interval includes 0, which does not rule out a small effect."
