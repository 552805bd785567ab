"""Whether a claim's effect rests on the participants who have a stretch below chance."""

from evidence_learning.analysis.claims.effects import Claim, Units


def is_fragile(claim: Claim, trusted: Units) -> bool:
    """Whether a reliable effect loses half its size, or its reliability, in the trusted alone."""
    if trusted is None:
        return False
    effects = [measure.effect() for measure in claim.measures]
    if not all(effect.holds for effect in effects):
        return False
    rest = [measure.effect(trusted) for measure in claim.measures]
    return any(
        not left.holds or left.statistic / whole.statistic <= 0.5
        for left, whole in zip(rest, effects, strict=True)
    )
