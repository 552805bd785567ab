"""Quality control: what a researcher should know about the data before trusting any fit."""

import numpy as np
import pandas as pd
from scipy.special import bdtr, ndtri

from evidence_learning.analysis.measures.below_chance import below_chance
from evidence_learning.data.columns import TIE, side_of, trial_net

# Many participants are screened, so a flag needs strong evidence.
_FLAG_P = 0.001
_NOTABLE_BIAS = 0.15
_MOST_NAMED = 12

_FLAGS = {
    "choices_reversed": "choices look reversed",
    "targets_reversed": "correct sides look reversed",
    "not_above_chance": "not reliably above chance",
    "biased": "a strong side bias",
}
# By whether the choices, and the correct sides, run against the evidence.
_REVERSALS = {
    (True, True): "Choices and correct sides both run against the evidence. Check data.positive.",
    (True, False): "Choices run against the evidence. Check data.codes.choice and data.positive.",
    (False, True): "Correct sides run against the evidence. Check data.codes.target.",
}


def quality(trials: pd.DataFrame) -> pd.DataFrame:
    """A row per participant. `side_bias` is the share of right choices less that of answers."""
    favoured = pd.Series(side_of(trial_net(trials).to_numpy()), trials.index)
    choice, target, who = trials["choice"], trials["target"], trials["participant"]

    def agreement(one: pd.Series, other: pd.Series) -> tuple[pd.Series, pd.Series]:
        """How often the two sides agree, and the chance of so seldom by guessing."""
        same = (
            (1 - (one - other).abs()).where((one != TIE) & (other != TIE)).groupby(who, sort=False)
        )
        return same.mean(), bdtr(same.sum(), same.count(), 0.5)

    accuracy, p_accuracy = agreement(choice, target)
    follows, p_follows = agreement(choice, favoured)
    answers_follow, p_answers = agreement(target, favoured)
    lean = (choice - target.fillna(favoured)).groupby(who, sort=False)
    reliable = lean.mean().abs() > -ndtri(_FLAG_P / 2) * lean.sem()
    table = {
        "responses": choice.groupby(who, sort=False).count(),
        "accuracy": accuracy,
        "chose_right": choice.groupby(who, sort=False).mean(),
        "side_bias": lean.mean(),
        "choice_follows_evidence": follows,
        "target_follows_evidence": answers_follow,
        "choices_reversed": p_follows < _FLAG_P,
        "targets_reversed": p_answers < _FLAG_P,
        "biased": reliable & (lean.mean().abs() > _NOTABLE_BIAS),
        "not_above_chance": (p_accuracy < 0.95) & accuracy.notna(),
    }
    return pd.DataFrame(table).reset_index()


def concerns(trials: pd.DataFrame, measured: pd.DataFrame, exclusions: pd.DataFrame) -> list[str]:
    """Everything that looks wrong, in words, with the gravest first. `measured` is `quality`."""
    table = measured.set_index("participant")
    found = []

    def about(flagged: pd.Series, concern: str) -> None:
        if flagged.any():
            found.append(f"{_named(list(flagged.index[flagged]), len(table))}: {concern}")

    for (choices, targets), advice in _REVERSALS.items():
        reversed_so = (table["choices_reversed"] == choices) & (
            table["targets_reversed"] == targets
        )
        about(reversed_so, f"the coding looks reversed. {advice}")
    for reason, rows in exclusions[exclusions["left_out"] != ""].groupby("left_out"):
        verb = "are" if len(rows) > 1 else "is"
        found.append(f"{_named(list(rows['participant']), np.inf)} {verb} left out: {reason}.")
    missed = trials["choice"].isna().groupby(trials["participant"], sort=False).mean()
    about(missed >= 0.5, "no valid response on half or more of the trials.")
    looks_reversed = table["choices_reversed"] | table["targets_reversed"]
    about(table["not_above_chance"] & ~looks_reversed, "not reliably above chance.")
    for side, leaning in (("right", table["side_bias"] > 0), ("left", table["side_bias"] < 0)):
        about(table["biased"] & leaning, f"a bias of over {_NOTABLE_BIAS:.0%} toward the {side}.")
    stretches = below_chance(trials[~trials["participant"].map(looks_reversed)])
    found += [
        f"Participant {row.participant}: {row.accuracy:.0%} correct on trials {row.first_trial} to "
        f"{row.last_trial}, which is reliably below chance. These trials are kept."
        for row in stretches.head(_MOST_NAMED).itertuples()
    ]
    if len(stretches) > _MOST_NAMED:
        found.append(f"{len(stretches) - _MOST_NAMED} more stretches are below chance.")
    return found


def warnings_by_participant(
    measured: pd.DataFrame, stretches: pd.DataFrame
) -> dict[str, list[str]]:
    """A few words on each thing that looks wrong, from `quality` and `below_chance`."""
    found = {
        row["participant"]: [words for flag, words in _FLAGS.items() if row[flag]]
        for row in measured.to_dict("records")
    }
    for row in stretches.itertuples():
        found[row.participant].append(
            f"below chance on trials {row.first_trial} to {row.last_trial}"
        )
    return found


def _named(labels: list[str], out_of: float) -> str:
    if len(labels) == out_of > 1:
        return "All participants"
    more = f" and {len(labels) - _MOST_NAMED} more" * (len(labels) > _MOST_NAMED)
    return f"Participant{'s' * (len(labels) > 1)} {', '.join(labels[:_MOST_NAMED])}{more}"
