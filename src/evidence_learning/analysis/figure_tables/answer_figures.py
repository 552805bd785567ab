"""The tables behind the figures of the summary's answers."""

import numpy as np
import pandas as pd

from evidence_learning.analysis.claims.feedback import ERROR_DRIVEN
from evidence_learning.analysis.figure_tables.learning_curves import ABSENT, behaviour, curve
from evidence_learning.analysis.figure_tables.panels import figure_table, left_out, points
from evidence_learning.analysis.measures.feedback_trace import MEMORIES
from evidence_learning.analysis.measures.kernels import Kernels
from evidence_learning.analysis.measures.quality import warnings_by_participant
from evidence_learning.analysis.measures.statistics import group_mean
from evidence_learning.analysis.measures.windows import median_length, spaced
from evidence_learning.analysis.settings import AnalysisSettings
from evidence_learning.data.dataset import Dataset

_TRAJECTORY_POINTS = 60
_NO_ENDS = "Nobody has enough trials for a regression at both ends."


def improvement_figure(trials: pd.DataFrame, settings: AnalysisSettings) -> pd.DataFrame:
    """Accuracy over trials (a), each participant's at both ends (b), and RT over trials (c)."""
    window = settings.curve_length(median_length(trials), trials["participant"].nunique())
    measures = behaviour(trials)
    correct, parts = 1 - measures["error"], []
    for panel, name, values in (("a", "error", correct), ("c", "rt", measures["rt"])):
        found = values.notna().any()
        parts.append(
            curve(panel, "all", trials, values, window) if found else left_out(panel, ABSENT[name])
        )
    who = trials["participant"]
    last = trials["trial"].groupby(who).transform("max")
    ends = {"first": trials["trial"] <= window, "last": trials["trial"] > last - window}
    each = pd.DataFrame(
        {
            end: correct.where(inside & (last >= 2 * window)).groupby(who, sort=False).mean()
            for end, inside in ends.items()
        }
    ).dropna()
    if each.empty:
        return figure_table([*parts, left_out("b", ABSENT["error"])])
    for end, values in each.items():
        parts.append(points("b", str(end), group_mean(values), window=window))
        parts.append(points("b each", str(end), value=values, participant=values.index))
    return figure_table(parts)


def trajectory_trials(trials: pd.DataFrame) -> list[int]:
    """The trials at which the figure of the weights needs the trajectories."""
    return (spaced(median_length(trials), _TRAJECTORY_POINTS) + 1).tolist()


def weights_figure(
    trajectories: pd.DataFrame, regression: Kernels, dataset: Dataset
) -> pd.DataFrame:
    """The mean trajectory of each weight (a), and the regression weights at the two ends (b)."""
    position = {name: place for place, name in enumerate(dataset.evidence_names, 1)}
    own = trajectories[trajectories["term"].isin(position)]
    wide = own.pivot(index="participant", columns=["term", "trial"], values="weight")
    terms, trial = (wide.columns.get_level_values(level) for level in (0, 1))
    where = {"trial": trial, "position": terms.map(position)}
    parts = [points("a", "trajectory", group_mean(wide), **where).sort_values(list(where))]
    # Both ends come from the same participants, so that their difference is a change.
    unpaired = np.isnan(regression.last - regression.first)
    if unpaired.all():
        return figure_table([*parts, left_out("b", _NO_ENDS)])
    for end, weights in (("first", regression.first), ("last", regression.last)):
        estimate = group_mean(np.where(unpaired, np.nan, weights))
        where = {"position": regression.position, "window": regression.window}
        parts.append(points("b", end, estimate, **where))
    return figure_table(parts)


def feedback_figure(
    claims: pd.DataFrame, measures: pd.DataFrame, own_measures: pd.DataFrame
) -> pd.DataFrame:
    """The learning rate at each memory (a), and each participant's at the group's best one (b)."""
    claim = claims.set_index("claim").loc[ERROR_DRIVEN]
    if np.isnan(claim["statistic"]):
        return figure_table([left_out("ab", claim["note"])])

    def at_fixed_memories(table: pd.DataFrame) -> pd.DataFrame:
        """A row that names its `memory` has chosen the best one, and is left aside."""
        rows = table[(table["claim"] == ERROR_DRIVEN) & table["memory"].isna()]
        memory = rows["measure"].str.extract(r"memory of (\d+)", expand=False).astype(float)
        return rows.assign(memory=memory)[memory.isin(MEMORIES)]

    group = at_fixed_memories(measures).rename(columns={"statistic": "value", "n": "participants"})
    own = at_fixed_memories(own_measures).dropna(subset="value")
    own = own[own["memory"] == claim["memory"]].sort_values("value")
    numbers = ["value", "low", "high", "memory"]
    return figure_table(
        [
            group[[*numbers, "participants"]].assign(panel="a", series="group"),
            own[[*numbers, "participant"]].assign(panel="b", series="each"),
        ]
    )


def quality_figure(
    quality: pd.DataFrame, exclusions: pd.DataFrame, stretches: pd.DataFrame
) -> pd.DataFrame:
    """Each participant's accuracy against their side bias (a), and their unscored trials (b)."""
    own = quality.set_index("participant")
    counts = exclusions.set_index("participant").loc[own.index]
    flagged = [bool(found) for found in warnings_by_participant(quality, stretches).values()]
    who = {"participant": own.index, "series": np.where(flagged, "flagged", "no warning")}
    unscored = 1 - counts["scored"] / (counts["recorded"] - counts["cut"])
    parts = [
        pd.DataFrame({"panel": panel, **who, "x": x.to_numpy(), "value": y.to_numpy()})
        for panel, x, y in (
            ("a", own["side_bias"], own["accuracy"]),
            ("b", counts["scored"], unscored),
        )
    ]
    if own["accuracy"].isna().all():
        parts[0] = left_out("a", ABSENT["error"])
    if not unscored.any():
        parts[1] = left_out("b", "All trials are scored.")
    return figure_table(parts)
