"""The whole configuration of a study, assembled from each stage's settings."""

import re
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, NonNegativeInt, field_validator, model_validator

from evidence_learning.analysis.rules.settings import PowerSettings
from evidence_learning.analysis.settings import AnalysisSettings
from evidence_learning.config_files import read_layers
from evidence_learning.data.dataset import Dataset
from evidence_learning.data.design import Design
from evidence_learning.data.settings import CleaningSettings, FoldSettings, Timing
from evidence_learning.data.source import DataSettings
from evidence_learning.fitting.settings import FitSettings
from evidence_learning.models.interface import Model
from evidence_learning.models.registry import (
    build_model,
    model_name,
    model_names,
    model_settings,
    model_type,
)
from evidence_learning.models.rules import BUILT_IN, load_rule
from evidence_learning.recovery.settings import RecoverySettings
from evidence_learning.runtime.cluster import ClusterSettings
from evidence_learning.settings import Settings
from evidence_learning.simulation.settings import CohortSettings
from evidence_learning.theory.settings import TheorySettings


class Config(Settings, coerce_numbers_to_str=True):
    """A study."""

    version: Literal[1] = 1
    """The version of this config format."""
    study: str = "simulated"
    """The folder under `results/`. Required when `data` names a source."""
    variant: str | None = None
    """Added to the folder's name, so that a config layered over another keeps its own results."""
    seed: NonNegativeInt = 0
    """Seeds the simulation and every random start."""
    models: list[str] = Field(
        default=[
            "lr",
            "dn",
            "ddm",
            "d_gbml",
            "n_gbml",
            "gated",
            "integrator",
            "lr_history",
            "n_gbml_blind",
            "drift",
            "drift_learner",
        ],
    )
    """The models to compare: built-in names, or `.py` files of your own. Differences are
    taken from the first. `[]` gives only the verdicts that need no model."""
    model_settings: dict[str, dict[str, Any] | None] = Field(default_factory=dict)
    """Each model's own settings, under its name."""
    pooling: bool = True
    """The default for each model's own `pooling`."""
    paper_first: bool | None = None
    """Whether the summary opens with the paper's claims, before its answers. `null` does so for
    simulated data, which are of the paper's task."""
    rules: list[str] = Field(default=list(BUILT_IN))
    """The learning rules to compare with no learning: built-in names, or `.py` files of your own.
    `[]` leaves the question out."""
    data: DataSettings = DataSettings()
    design: Design = Design()
    simulation: CohortSettings = CohortSettings()
    timing: Timing = Timing()
    cleaning: CleaningSettings = CleaningSettings()
    cross_validation: FoldSettings = FoldSettings()
    fit: FitSettings = FitSettings()
    cluster: ClusterSettings = ClusterSettings()
    analysis: AnalysisSettings = AnalysisSettings()
    theory: TheorySettings = TheorySettings()
    recovery: RecoverySettings = RecoverySettings()
    power: PowerSettings = PowerSettings()

    @field_validator("study", "variant")
    @classmethod
    def _is_a_folder_name(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch(r"\w([\w .+-]{0,98}\w)?", name):
            raise ValueError(
                "this names a folder. Use up to 100 letters and digits, with spaces or . + - _ "
                "between them."
            )
        return name

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if not self.data.simulated and "study" not in self.model_fields_set:
            raise ValueError("study: name the study, so that its results get their own folder.")
        if self.data.simulated and "data" in self.model_fields_set:
            raise ValueError("data: name the data with 'path', or remove 'data' to simulate them.")
        if len({name.casefold() for name in self.entries}) < len(self.models):
            raise ValueError("models: list each model once.")
        for name in [*self.entries, *self.recovery.models, *self.recovery.parameters_only]:
            model_type(self.entry(name))
        if len({load_rule(entry).name.casefold() for entry in self.rules}) < len(self.rules):
            raise ValueError("rules: list each rule once.")
        for name, given in self.model_settings.items():
            model_settings(self.entry(name), given)
        return self

    @classmethod
    def from_files(cls, paths: list[str], overrides: dict[str, Any]) -> Self:
        """The study that these files describe, with the overrides laid over them."""
        return cls.parse(read_layers(paths, overrides))

    @property
    def entries(self) -> dict[str, str]:
        """Each model's name, with how `models` lists it."""
        return {model_name(entry): entry for entry in self.models}

    def entry(self, model: str) -> str:
        """The file of a user's model, or the name of a built-in one."""
        return self.entries.get(model, model)

    def build(self, model: str, dataset: Dataset) -> Model:
        """One of the models, with its settings, ready to be fitted."""
        return build_model(self.entry(model), self._settings_of(model), dataset, self.seed)

    def _settings_of(self, model: str) -> dict[str, Any]:
        return {"pooling": self.pooling} | (self.model_settings.get(model) or {})

    @property
    def name(self) -> str:
        """The study's name, with its variant."""
        return f"{self.study}-{self.variant}" if self.variant else self.study

    @property
    def folder(self) -> Path:
        """Where the results go."""
        return Path("results", self.name)

    def reading(self, data: DataSettings | None = None) -> DataSettings:
        """The config's `data` or other such settings, keeping the columns that the design names."""
        data = data or self.data
        kept = list(dict.fromkeys([*data.keep_columns, *self.design.columns]))
        return data.model_copy(update={"keep_columns": kept})

    def by_key(self) -> dict[str, Any]:
        """Every setting, defaults included, by section and by dotted key.

        A job depends on some of these keys. A model's file and settings are under `model.<name>`.
        """
        settings = self.model_dump(mode="json", exclude={"model_settings"})
        settings["data"] = self.reading().model_dump(mode="json")
        for section in ("simulation", "theory", "recovery"):
            settings |= {f"{section}.{key}": value for key, value in settings[section].items()}
        for name in dict.fromkeys([*self.entries, *model_names()]):
            own = model_settings(self.entry(name), self._settings_of(name))
            settings[f"model.{name}"] = {
                "entry": self.entry(name),
                "settings": own.model_dump(mode="json"),
            }
        return settings
