"""The tables behind the figures of the learning rules and of power."""

import pandas as pd

from evidence_learning.models.rules import NONE

_ENDS = ["value", "low", "high"]


def rules_figure(table: pd.DataFrame) -> pd.DataFrame:
    """From `rules.csv`: a, gains; b, rates; c, memories; d, the share that is learning."""
    rules = table[table["rule"] != NONE]
    tested = rules.dropna(subset="gain")
    if tested.empty:
        return pd.DataFrame({"panel": list("abcd"), "note": rules["note"].iloc[0]})
    panels = {
        "a": ["gain", "low", "high"],
        "b": ["rate", "rate_low", "rate_high"],
        "c": ["memory", "memory_low", "memory_high"],
        "d": ["learning_share", "learning_share_low", "learning_share_high"],
    }
    shown = tested[["verdict", "best"]].assign(series=tested["rule"], participants=tested["n"])
    parts = {
        panel: shown.join(tested[columns].set_axis(_ENDS, axis=1)).assign(panel=panel)
        for panel, columns in panels.items()
    }
    if tested["memory"].isna().all():
        parts["c"] = pd.DataFrame({"panel": ["c"], "note": "Every rate may be 0."})
    return pd.concat(parts.values())


def power_figure(power: pd.DataFrame, confusion: pd.DataFrame, usual: dict) -> pd.DataFrame:
    """a, b, c: power as one of the `usual` participants, trials and random feedback is varied.

    d: how often each fitted rule is among the best.
    """
    nearest = {x: power[x].iloc[(power[x] - at).abs().argmin()] for x, at in usual.items()}
    parts = []
    for panel, varied in zip("abc", usual, strict=True):
        held = {x: at for x, at in nearest.items() if x != varied}
        own = power[(power[list(held)] == pd.Series(held)).all(axis=1)]
        parts.append(own.assign(panel=panel, x=own[varied]).sort_values("x", kind="stable"))
    curves = pd.concat(parts).rename(columns={"power": "value"}).drop(columns="note")
    cells = confusion.rename(columns={"among_best": "value"}).assign(panel="d")
    if cells.empty:
        cells = pd.DataFrame({"panel": ["d"], "note": "power.confusion_cohorts is 0."})
    return pd.concat([curves, cells]).rename(columns={"rule": "series"})
