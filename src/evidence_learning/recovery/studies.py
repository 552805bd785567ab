"""Simulated cohorts, analysed just as the study's own data are."""

from typing import Any

import pandas as pd

from evidence_learning.config import Config
from evidence_learning.data.recording import Origin, Recording
from evidence_learning.study import Study


def methods(settings: dict[str, Any]) -> Config:
    """The study's methods, from a job's settings by config key."""
    models = {k.removeprefix("model."): v for k, v in settings.items() if k.startswith("model.")}
    return Config.parse(
        {key: settings[key] for key in ("seed", "cross_validation", "analysis") if key in settings}
        | {
            "design": {"evidence": "samples"},
            "models": [model["entry"] for model in models.values()],
            "model_settings": {name: model["settings"] for name, model in models.items()},
        }
    )


def study_of(table: pd.DataFrame, config: Config) -> Study:
    """A simulated trial table under those methods."""
    return Study.from_config(config, Recording(table, Origin(source="simulated")))
