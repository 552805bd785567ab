"""Claims about the learner's weights and updates, tested across separately fitted groups."""

from dataclasses import replace

import pandas as pd

from evidence_learning.analysis.claims.shapes import TOO_FEW_FOR_BUMP, rise_to_middle, well_known
from evidence_learning.analysis.claims.verdicts import FALLS, RISES, Claim, Measure
from evidence_learning.analysis.figure_tables.panels import NO_LEARNER
from evidence_learning.analysis.measures.updates import Updates

_VARIABILITY = Claim(
    "variability_falls",
    "Each person's weights vary less over trials as time goes on.",
    note="A learner with a fixed rate changes most before it settles.",
    by_construction=True,
)
_SIDES = Claim(
    "updates_follow_outcome",
    "Weight moves to chosen-side evidence after a correct trial, and away after an error.",
    note="Any positive learning rate does this.",
    by_construction=True,
)
_HARD = Claim(
    "updates_larger_on_hard_trials",
    "Updates are larger on hard trials.",
    note="The update is proportional to the error, which is larger on hard trials.",
    by_construction=True,
)
_BUMP = Claim("updates_bump_shaped", "Updates are largest in the middle of the trial.")
NO_CHANGE = "The regression finds no change in the weights, so the learner may be following noise."
NOT_ERROR_DRIVEN = (
    "Errors do not reliably drive the weights, so the updates may be mimicking drift."
)


def without_learner() -> list[Claim]:
    """The claims, as not applicable."""
    return [replace(claim, note=NO_LEARNER) for claim in (_VARIABILITY, _SIDES, _HARD, _BUMP)]


def learner_claims(
    model: str, weights: pd.DataFrame, updates: Updates, window: int, doubt: str | None
) -> list[Claim]:
    """`weights` and `updates` come from the group fits. A `doubt` makes all inconclusive."""
    source = f"From {model}, fitted to {weights['participant'].nunique()} participants in groups."
    ruling = ("inconclusive", doubt) if doubt else None

    def tested(claim: Claim, measures: list[Measure], otherwise: str) -> Claim:
        if not measures or any(measure.values.isna().all() for measure in measures):
            return replace(claim, note=otherwise)
        note = f"{claim.note} {source}".strip()
        return replace(claim, measures=measures, unit="groups", ruling=ruling, note=note)

    bump = tested(
        replace(_BUMP, by_construction=model == "gated"), _bump(updates), TOO_FEW_FOR_BUMP
    )
    return [
        tested(_VARIABILITY, [_variability(weights, window)], "There are too few trials."),
        tested(
            _SIDES, _sides(updates), "This needs errors, and trials with evidence for both sides."
        ),
        tested(_HARD, _hard(updates), "This needs feedback at two levels of difficulty."),
        replace(_BUMP, note="D-GBML treats all positions alike.") if model == "d_gbml" else bump,
    ]


def _variability(weights: pd.DataFrame, window: int) -> Measure:
    own = weights.groupby(["group", "participant"])
    first, last = (
        end.groupby(["group", "participant"]).std() for end in (own.head(window), own.tail(window))
    )
    each = (last - first).filter(regex=r"^w\d+$").mean(axis=1).where(own.size() >= 2 * window)
    change = each.groupby("group").mean()
    return Measure(f"change in SD across trials, first to last {window} trials", change, FALLS)


def _sides(updates: Updates) -> list[Measure]:
    contrast = updates.mean("contrast", ["group", "error"])[0].unstack().reindex(columns=[0, 1])
    return [
        Measure(
            f"chosen-side less unchosen-side weight change after {outcome}",
            contrast[error],
            expected,
        )
        for error, outcome, expected in ((0, "a correct trial", RISES), (1, "an error", FALLS))
    ]


def _hard(updates: Updates) -> list[Measure]:
    size = updates.mean("change size", ["group", "level"])[0].unstack()
    if size.shape[1] < 2:
        return []
    return [
        Measure(
            "mean |weight change|, hardest less easiest level",
            size.iloc[:, 0] - size.iloc[:, -1],
            RISES,
        )
    ]


def _bump(updates: Updates) -> list[Measure]:
    size = updates.size(["group"])
    known = size.to_numpy()[:, well_known(size.to_numpy())]
    if known.shape[1] < 3:
        return []
    return [
        Measure(f"update size, middle less {side}", pd.Series(rise, size.index), RISES)
        for side, rise in rise_to_middle(known).items()
    ]
