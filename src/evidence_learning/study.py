"""One study: its trials and settings, and what can be asked of them."""

import warnings
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from evidence_learning.analysis.claims.effects import Claim, Units
from evidence_learning.analysis.claims.families import MODELS, claims_on_learner, model_free_claims
from evidence_learning.analysis.claims.learner import Learner
from evidence_learning.analysis.claims.prediction import prediction_claims
from evidence_learning.analysis.claims.tables import Verdicts, feedback_verdict
from evidence_learning.analysis.claims.verdicts import Families
from evidence_learning.analysis.contrasts.table import Contrasts
from evidence_learning.analysis.measures.below_chance import below_chance
from evidence_learning.analysis.measures.comparison import comparison, participant_scores
from evidence_learning.config import Config
from evidence_learning.data.prepared import Prepared, prepare
from evidence_learning.data.readers.layout import Layout
from evidence_learning.data.readers.read import read_recording
from evidence_learning.data.recording import Origin, Recording
from evidence_learning.data.source import DataSettings
from evidence_learning.errors import InputError
from evidence_learning.lineup import Lineup
from evidence_learning.models.registry import model_type
from evidence_learning.models.rules import NONE, Rule, load_rule
from evidence_learning.simulation.cohort import simulated_recording

if TYPE_CHECKING:
    from evidence_learning.fitting.on_demand import Fits


class Study:
    """Each method gives the rows of one of the workflow's files, and computes only what it needs.

    `trials` is a path, a glob or a data frame. The options are those of `read_trials`, and the
    keys of a config file.
    """

    def __init__(self, trials: str | Path | pd.DataFrame, **options: Any) -> None:
        reading = {key: options.pop(key) for key in Layout.model_fields if key in options}
        data = DataSettings.parse((options.pop("data", None) or {}) | reading, "data")
        config = Config.parse(options)
        recording = read_recording(trials, config.reading(data))
        self._begin(config, recording.credited(data.credit or recording.origin.source))
        for concern in self.origin.concerns:
            warnings.warn(concern, stacklevel=2)
        left_out = self.exclusions.loc[
            self.exclusions["left_out"] != "", ["participant", "left_out"]
        ]
        if len(left_out):
            warnings.warn(f"Left out:\n{left_out.to_string(index=False)}", stacklevel=2)

    @classmethod
    def from_config(cls, config: Config, recording: Recording | None = None) -> Self:
        """The study of a config's own data, or of other trials under its settings."""
        if recording is None:
            simulated = config.data.simulated
            recording = (
                simulated_recording(config.simulation, config.seed)
                if simulated
                else config.reading().read()
            )
        study = cls.__new__(cls)
        study._begin(config, recording)
        return study

    def _begin(self, config: Config, recording: Recording) -> None:
        prepared = prepare(
            recording, config.cleaning, config.timing, config.cross_validation, config.design
        )
        self._hold(config, prepared, recording.origin)
        # A user's faulty model is refused before any other is fitted. Built-in ones have tests.
        for name in self.lineup.fitted:
            if config.entry(name) != name:
                self.fits.check(name)

    def _hold(self, config: Config, prepared: Prepared, origin: Origin) -> None:
        self.config, self.origin = config, origin
        self.trials, self.exclusions, self.dataset = prepared
        self.lineup = Lineup.of(config, self.dataset)

    def verdicts(self) -> pd.DataFrame:
        """`claims.csv`. With `models=[]`, the claims that need no model."""
        return self._labelled(self.claims.group())

    def participant_verdicts(self) -> pd.DataFrame:
        """`claims_by_participant.csv`."""
        return self._labelled(self.claims.by_participant())

    def comparison(self) -> pd.DataFrame:
        """`comparison.csv`."""
        if not self.lineup.fitted:
            raise InputError("There is nothing to compare: `models` is empty.")
        return self._labelled(comparison(self.scores, self._final_fits))

    def trajectories(self) -> pd.DataFrame:
        """`trajectories.parquet`. It needs none of the models."""
        from evidence_learning.analysis.measures.trajectories import trajectories  # it loads numba

        return self._labelled(pd.concat(trajectories(self.trials, self.dataset), ignore_index=True))

    def contrasts(self) -> pd.DataFrame:
        """`contrasts.csv`. With `models=[]`, those of accuracy, its rise and the learning rate."""
        design, models = self.dataset.design, self.lineup.fitted
        if not design.factors:
            raise InputError("There is nothing to contrast: name between, within or covariates.")

        def joined(name: str, wanted: object) -> pd.DataFrame:
            tables = [self.table(model, name) for model in models if wanted]
            return pd.concat([x for x in tables if len(x)] or [pd.DataFrame()], ignore_index=True)

        parameters = joined("final_parameters", design.between or design.covariates)
        by_level = joined("level_parameters", design.within)
        pooled = [x for x in models if model_type(self.config.entry(x)).pooled]
        found = Contrasts(self.trials, self.dataset, parameters, by_level, pooled, self.config.seed)
        return self._labelled(found.table())

    def rules(self) -> pd.DataFrame:
        """`rules.csv`. It needs none of the models."""
        from evidence_learning.analysis.rules.table import rules_table  # it loads numba

        table = rules_table(self.trials, self.dataset, self._rules, self.feedback_verdict)
        return self._labelled(table)

    def power(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """`power.csv` and `rule_confusion.csv`. Both come from simulations, and take minutes."""
        from evidence_learning.analysis.rules import power  # it loads numba

        config, names = self.config, [NONE, *(rule.name for rule in self._rules)]
        planner = power.Planner(self.trials, self.dataset, self._rules, config.power, config.seed)
        return (
            power.power_table(pd.concat(map(planner.verdicts, names))).assign(simulated=True),
            power.confusion_table(pd.concat(map(planner.races, names))).assign(simulated=True),
        )

    @property
    def _rules(self) -> list[Rule]:
        return [load_rule(entry) for entry in self.config.rules]

    @cached_property
    def feedback_verdict(self) -> str:
        """The verdict on `error_driven_learning`."""
        return feedback_verdict(self._model_free_claims, self.dataset.participants)

    def _labelled(self, table: pd.DataFrame) -> pd.DataFrame:
        """The table, saying whether its data are simulated."""
        return table.assign(simulated=self.dataset.simulated)

    @cached_property
    def fits(self) -> "Fits":
        """The models' fits, each made when it is first asked for."""
        from evidence_learning.fitting.on_demand import Fits  # it loads torch

        config = self.config
        models = {name: config.build(name, self.dataset) for name in self.lineup.fitted}
        return Fits(models, self.trials, config.fit.device)

    def table(self, model: str, name: str) -> pd.DataFrame:
        """One of the tables in `fits/<model>/`."""
        return self.fits.table(model, name)

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Held-out nats per trial, with a row per participant and a column per model."""
        predictions = (self.table(model, "predictions") for model in self.lineup.fitted)
        return participant_scores(predictions, self._final_fits)

    @cached_property
    def _final_fits(self) -> pd.DataFrame:
        return pd.concat([self.table(x, "fits") for x in self.lineup.fitted], ignore_index=True)

    @cached_property
    def stretches(self) -> pd.DataFrame:
        """`below_chance.csv`."""
        return below_chance(self.trials)

    @cached_property
    def _model_free_claims(self) -> Families:
        return model_free_claims(self.trials, self.dataset)

    @cached_property
    def claims(self) -> Verdicts:
        """Every claim, ready to be judged for the group or for each participant."""
        fitted: Families = {}
        if self.lineup.fitted:
            on_learner = self.learner_claims()  # first, as it needs the most memory
            predictions = partial(self.table, name="predictions")
            fitted[MODELS] = [*prediction_claims(self.scores, predictions), *on_learner]
        families = self._model_free_claims | fitted
        return Verdicts(families, self.dataset.participants, self._trusted())

    def learner_claims(self) -> list[Claim]:
        """The claims about the model that the figures show."""
        return self._on_learner[0]

    @cached_property
    def _on_learner(self) -> tuple[list[Claim], pd.DataFrame | None]:
        """Its claims, and each participant's `group`. Its weights are too large to keep."""
        name, profile = self.lineup.learner, self.lineup.rate_profile
        learner = Learner(name, profile, self.table(name, "group_weights")) if name else None
        simulations = self.table(learner.name, "simulations") if learner else None
        claims = claims_on_learner(
            learner, simulations, self.trials, self.dataset, self.config.analysis
        )
        groups = learner.weights[["participant", "group"]].drop_duplicates() if learner else None
        return claims, groups

    def _trusted(self) -> dict[str, Units]:
        """The participants, and the learner's groups, that have no stretch below chance."""
        suspects = set(self.stretches["participant"])
        trusted: dict[str, Units] = {"participants": None, "groups": None}
        if suspects:
            trusted["participants"] = [x for x in self.dataset.participants if x not in suspects]
        if suspects and (groups := self._on_learner[1]) is not None:
            clear = ~groups["participant"].isin(suspects)
            trusted["groups"] = [n for n, own in clear.groupby(groups["group"]) if own.all()]
        return trusted
