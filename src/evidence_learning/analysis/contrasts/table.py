"""`contrasts.csv`: every question of the design, asked of every quantity."""

from collections.abc import Collection
from dataclasses import replace
from functools import cache

import pandas as pd

from evidence_learning.analysis.claims.families import BEHAVIOUR, MODELS
from evidence_learning.analysis.contrasts.inference import NUMBERS, effects
from evidence_learning.analysis.contrasts.quantities import (
    RATE,
    Behaviour,
    Measured,
    parameter_values,
)
from evidence_learning.analysis.contrasts.questions import Question, place_in_level, questions
from evidence_learning.data.dataset import Dataset
from evidence_learning.data.inputs import labels

COLUMNS = ["factor", "contrast", "quantity", *NUMBERS, "family", "held_equal", "note"]

# Numbers of trials that differ by less than this share bias two estimates alike.
_SAME_LENGTH = 0.2
_UNEQUAL = (
    "Not tested: these were fitted to different numbers of trials, which alone would make them "
    "differ. Keep equally many with cleaning.max_trials or data.keep_rows."
)
_SHRUNK = "Its values are shrunk toward the group's, so this understates any difference."
_TOO_FEW = "There are too few participants, or too little variation, for a test."


class Contrasts:
    """`parameters` and `by_level` hold all models' rows, and `pooled` names the pooled models."""

    def __init__(
        self,
        trials: pd.DataFrame,
        dataset: Dataset,
        parameters: pd.DataFrame,
        by_level: pd.DataFrame,
        pooled: Collection[str],
        seed: int,
    ) -> None:
        self._trials, self._dataset, self._pooled, self._seed = trials, dataset, pooled, seed
        self._parameters, self._by_level = parameters, by_level
        self._behaviour = Behaviour(trials, dataset)
        self._behaviour_at = cache(self._measure_behaviour)

    def table(self) -> pd.DataFrame:
        """The chance that any `p_adjusted` in it is falsely below a level is at most that level.

        Half of that chance goes to behaviour and half to the models, whether or not there are
        any. So the list of models changes no result on behaviour.
        """
        asked = list(questions(self._trials, self._dataset.design))
        parts = [
            part for each in asked for part in (self._on_behaviour(each), self._on_models(each))
        ]
        if not (parts := [part for part in parts if len(part)]):
            return pd.DataFrame(columns=COLUMNS)
        table = pd.concat(parts, ignore_index=True).astype({"n": int})
        table["p_adjusted"] = (table["p_adjusted"] * 2 * len(asked)).clip(upper=1)
        return table[COLUMNS]

    def _on_behaviour(self, question: Question) -> pd.DataFrame:
        if question.within:
            factor, *pair = question.within
            first, second = (self._behaviour_at(question.length, factor, x) for x in pair)
            measured = second.minus(first)
        else:
            measured = self._behaviour_at(question.length, None, None)
        rows = self._rows(question, measured, BEHAVIOUR)
        if self._counts(question, scored=False).max(axis=None) > question.length:
            each = " of each level" * bool(question.within)
            _add_note(rows, rows.index, f"On the first {question.length} trials{each}.")
        memory = f"At a memory of {self._behaviour.memory:.0f} trials."
        return _add_note(rows, rows["quantity"] == RATE, memory)

    def _measure_behaviour(self, length: int, factor: str | None, level: str | None) -> Measured:
        if factor is None:
            return self._behaviour.measure(self._trials["trial"], length, self._trials["trial"])
        place = place_in_level(self._trials, factor)
        own = place.where(labels(self._trials[factor]) == level)
        return self._behaviour.measure(own, length, place)

    def _on_models(self, question: Question) -> pd.DataFrame:
        counts = self._counts(question, scored=True).clip(lower=1)
        # A fit to fewer trials is more biased, by its bounds and by its prior.
        shortness = (counts / counts.stack().median()) ** -0.5
        if question.within:
            if self._by_level.empty:
                return pd.DataFrame()
            factor, *pair = question.within
            own = self._by_level[self._by_level["factor"] == factor]
            first, second = (parameter_values(own[own["level"] == x], self._dataset) for x in pair)
            measured, bias = second.minus(first), shortness[pair[1]] - shortness[pair[0]]
        else:
            measured = parameter_values(self._parameters, self._dataset)
            bias = shortness.iloc[:, 0] - 1
        fair = True
        if bias.abs().max() > _SAME_LENGTH / 2:
            adjusted = question.holding("number of trials", bias, "")
            fair = adjusted.held_equal != question.held_equal
            question = adjusted if fair else replace(question, note=_UNEQUAL)
        rows = self._rows(question, measured, MODELS, tested=fair)
        shrunk = rows["quantity"].str.split(".").str[0].isin(self._pooled) & fair
        rows.loc[shrunk, ["low", "high"]] = float("nan")
        return _add_note(rows, shrunk, _SHRUNK)

    def _counts(self, question: Question, *, scored: bool) -> pd.DataFrame:
        """[participant, level]: trials at each of the two levels, or in all."""
        trials = self._trials
        counted = trials["scored"] if scored else trials["trial"] > 0
        if question.within is None:
            return counted.groupby(trials["participant"]).sum()[question.participants].to_frame()
        factor, *pair = question.within
        by_level = counted.groupby([trials["participant"], labels(trials[factor])]).sum()
        return by_level.unstack().loc[question.participants, pair]

    def _rows(
        self, question: Question, measured: Measured, family: str, *, tested: bool = True
    ) -> pd.DataFrame:
        values = measured.values.loc[question.participants]
        # A parameter that the settings fix, or that cannot differ by level, is no finding.
        values = values.loc[:, (values.fillna(0) != 0).any()]
        if tested:
            rows = effects(values, measured.errors, question.regression, self._seed)
        else:
            rows = pd.DataFrame({"n": values.count()}, columns=NUMBERS, dtype=float)
        rows = rows.set_axis(rows.index.astype("str")).rename_axis("quantity").reset_index()
        rows = rows.assign(
            factor=question.factor,
            contrast=question.contrast,
            family=family,
            held_equal=", ".join(question.held_equal),
            note=question.note,
        )
        return _add_note(rows, rows["p"].isna() & tested, _TOO_FEW)


def _add_note(rows: pd.DataFrame, chosen: pd.Series | pd.Index, note: str) -> pd.DataFrame:
    if len(rows):
        rows.loc[chosen, "note"] = (rows.loc[chosen, "note"] + f" {note}").str.strip()
    return rows
