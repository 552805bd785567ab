"""Each participant's card on the summary: their trajectory, verdicts, fits and quality."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from evidence_learning.analysis.figure_tables.learning_curves import behaviour, own_curves
from evidence_learning.analysis.measures.quality import warnings_by_participant
from evidence_learning.analysis.measures.windows import spaced
from evidence_learning.data.columns import session_starts
from evidence_learning.data.dataset import Dataset
from evidence_learning.data.inputs import labels
from evidence_learning.plots.trajectory_panels import accuracy_window, trajectory_panels
from evidence_learning.report.charts import Chart, Line
from evidence_learning.report.results import Results
from evidence_learning.report.wording import rounded

# A larger study gets fewer points on each line, so that its page still opens quickly.
_POINTS_IN_ALL, _FEWEST_POINTS, _MOST_POINTS = 6000, 12, 120
_MOST_PARAMETERS = 12
_OWN_CLAIMS = {
    "errors_fall": "Errors fall",
    "sensitivity_rises": "Sensitivity rises",
    "weights_change": "The weights change",
    "error_driven_learning": "Feedback moves the weights",
}


def participant_cards(results: Results) -> Iterator[dict[str, Any]]:
    """What the page shows of each participant who was analysed."""
    dataset, trials = results.dataset, results["trials"]
    points = int(np.clip(_POINTS_IN_ALL // len(dataset.participants), _FEWEST_POINTS, _MOST_POINTS))
    trajectories = _thinned(results.files.trajectories, trials, points).groupby("participant")
    quality, counts = (_by_participant(results[name]) for name in ("quality", "exclusions"))
    warnings = warnings_by_participant(results["quality"], results["stretches"])
    verdicts = results["individual"].set_index(["participant", "claim"])["verdict"].to_dict()
    scores = results["scores"].to_dict("index")
    parameters = {
        model: _by_participant(table.drop(columns="simulated"))
        for model, table in results.by_model("parameters").items()
    }
    unsettled = results.fits[~results.fits["converged"]]
    for name, own in trials.groupby("participant", sort=False):
        faults = unsettled["model"][unsettled["participant"].isin([name, ""])].tolist()
        design = [*dataset.design.between, *dataset.design.covariates]
        yield {
            "name": name,
            "design": [f"{x} {level}" for x in design for level in labels(own[x].dropna())[:1]],
            "quality": quality[name] | counts[name],
            "warnings": warnings[name],
            "verdicts": {words: verdicts[name, claim] for claim, words in _OWN_CLAIMS.items()},
            "charts": list(_charts(trajectories.get_group(name), own, dataset, points)),
            "fits": [
                {
                    "model": model,
                    "nll": scores.get(name, {}).get(model, np.nan),
                    "unsettled": faults.count(model),
                    "parameters": _parameters(parameters.get(model, {}).get(name, {})),
                }
                for model in results["scores"]
            ],
        }


def _by_participant(table: pd.DataFrame) -> dict[str, dict[str, Any]]:
    return table.set_index("participant").to_dict("index")


def _thinned(path: str, trials: pd.DataFrame, points: int) -> pd.DataFrame:
    """Evenly spaced trials of each trajectory. The whole table may not fit in memory."""
    lengths, parts = trials.groupby("participant").size(), []
    columns = ["participant", "trial", "term", "weight", "low", "high"]
    for batch in pq.ParquetFile(path).iter_batches(columns=columns):
        rows = batch.to_pandas()
        for name, own in rows.groupby("participant", sort=False):
            parts.append(own[np.isin(own["trial"], spaced(lengths[name], points) + 1)])
    return pd.concat(parts)


def _charts(
    rows: pd.DataFrame, own: pd.DataFrame, dataset: Dataset, points: int
) -> Iterator[Chart]:
    numbers = rows[["trial", "weight", "low", "high"]].to_numpy()
    terms = {name: numbers[at].T for name, at in rows.groupby("term", sort=False).indices.items()}
    breaks = np.asarray(session_starts(own)[1:])
    sizes = {name: np.abs(values[1]).mean() for name, values in terms.items()}
    for title, colours in trajectory_panels(sizes, dataset).items():
        lines = [Line(name, colour, *terms[name]) for name, colour in colours.items()]
        yield Chart(title.replace("\n", " "), lines, len(own), breaks)
    correct, window = 1 - behaviour(own)["error"], accuracy_window(len(own))
    if correct.notna().any():
        centres, (means,) = own_curves(own, correct, window)
        shown = spaced(len(centres), points)
        line = Line("", "#222", centres[shown], means[shown])
        yield Chart(f"Accuracy (window of {window})", [line], len(own), breaks, level=0.5)


def _parameters(row: dict[str, Any]) -> str:
    """From a row of a model's `participants.csv`."""
    extras = {f"{name}_{x}" for name in row for x in ("low", "high", "at_bound", "alone")}
    names, parts = [name for name in row if name not in extras], []
    for name in names[:_MOST_PARAMETERS]:
        text = f"{name} {rounded(row[name])}"
        if row.get(f"{name}_at_bound") is True:
            text += " (at a bound)"
        elif pd.notna(row.get(f"{name}_low")):
            text += f" ({rounded(row[f'{name}_low'])} to {rounded(row[f'{name}_high'])})"
        parts += [text] * pd.notna(row[name])
    return ", ".join(parts + ["…"] * (len(names) > _MOST_PARAMETERS))
