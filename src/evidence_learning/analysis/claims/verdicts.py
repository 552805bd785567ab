"""From effects to verdicts. Each family of claims is corrected for its own number of claims."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evidence_learning.analysis.claims.effects import ALPHA, Claim, Effect, Units, weakest
from evidence_learning.analysis.measures.statistics import MIN_PARTICIPANTS

SUPPORTED, NOT_SUPPORTED = "supported", "not supported"
INCONCLUSIVE, NOT_APPLICABLE = "inconclusive", "not applicable"

Families = dict[str, list[Claim]]


class Judged(NamedTuple):
    """A claim's verdict, and the effect that decided it."""

    claim: Claim
    family: str
    effect: Effect
    p_adjusted: float
    verdict: str
    reason: str


def judge(
    families: Families, participant: Any = None, own: dict[str, list[Effect]] | None = None
) -> list[Judged]:
    """The verdicts for the group or, by the same rules, for one participant.

    `own` has each participant's effect by claim, so that a few who disagree get no joint verdict.
    """
    units = None if participant is None else [participant]
    found = {
        each.claim.name: _unless_split(each, (own or {}).get(each.claim.name, []))
        for family, claims in families.items()
        for each in _judge_family(family, claims, units)
    }
    for name, each in found.items():
        found[name] = _in_step(each, found)
    return list(found.values())


def holm(p: NDArray) -> NDArray:
    """Holm's adjustment over the p values that are not NaN."""
    order = np.argsort(p)[: (~np.isnan(p)).sum()]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted


def _judge_family(family: str, claims: list[Claim], units: Units) -> Iterator[Judged]:
    claims = [claim for claim in claims if units is None or claim.unit == "participants"]
    effects = [
        weakest([measure.effect(units) for measure in claim.measures] or [Effect("")])
        for claim in claims
    ]
    adjusted = holm(np.array([effect.p for effect in effects], float))
    for claim, effect, p in zip(claims, effects, adjusted, strict=True):
        verdict, reason = _verdict(effect, p) if claim.measures else (NOT_APPLICABLE, "")
        yield Judged(claim, family, effect, p, verdict, f"{reason} {effect.remark}".strip())


def _verdict(effect: Effect, adjusted: float) -> tuple[str, str]:
    if not effect.n:
        return NOT_APPLICABLE, "The trials are too few, or too much alike, for this test."
    if np.isnan(effect.p):
        return INCONCLUSIVE, ""
    if effect.agrees and adjusted < ALPHA:
        small = "It is reliable, but below the smallest effect of interest."
        return SUPPORTED, small * effect.ruled_out
    if effect.holds:
        return INCONCLUSIVE, "It holds before the correction for multiple claims, but not after."
    if effect.ruled_out and effect.p < ALPHA:
        return NOT_SUPPORTED, "The effect goes the other way."
    if effect.ruled_out:
        return NOT_SUPPORTED, f"The data exclude an effect of {effect.smallest_effect:+.2g}."
    bound = effect.low if np.signbit(effect.smallest_effect) else effect.high
    return INCONCLUSIVE, f"The data are too few to tell: the effect could reach {bound:+.2g}."


def _unless_split(group: Judged, own: list[Effect]) -> Judged:
    against = {
        SUPPORTED: any(not each.agrees and each.p < ALPHA for each in own),
        NOT_SUPPORTED: any(each.holds for each in own),
    }
    if group.effect.n < MIN_PARTICIPANTS and against.get(group.verdict):
        return group._replace(verdict=INCONCLUSIVE, reason="The participants disagree.")
    return group


def _in_step(own: Judged, found: dict[str, Judged]) -> Judged:
    """No claim is stronger than one it rests on, or is denied while one that implies it holds."""
    claim = own.claim
    if own.verdict == NOT_SUPPORTED:
        for other in filter(None, map(found.get, claim.implied_by)):
            if other.verdict == SUPPORTED:
                reason = f"No slow change was found, but {other.claim.name} implies some change."
                return own._replace(verdict=INCONCLUSIVE, reason=reason)
    base = found.get(claim.rests_on or "")
    if base is None or base.verdict == SUPPORTED or own.verdict == NOT_APPLICABLE:
        return own
    # A learner that only mimics drift is no evidence against a claim either.
    if own.verdict == NOT_SUPPORTED and claim.unit == "participants":
        return own
    verdict = NOT_SUPPORTED if base.verdict == NOT_SUPPORTED else INCONCLUSIVE
    reason = f"It rests on {base.claim.name}, which is {base.verdict}."
    return own._replace(verdict=verdict, reason=reason)
