"""The fitted ODE over training: sensitivity, integration, and the neural signature it predicts."""

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray

from evidence_learning.analysis.figure_tables.panels import left_out, points
from evidence_learning.analysis.measures.trajectories import trajectories
from evidence_learning.analysis.measures.windows import spaced
from evidence_learning.compute.batch import Batch
from evidence_learning.compute.scalar_mode import margins, output_moments
from evidence_learning.compute.sequences import Sequences
from evidence_learning.fitting.parameter_table import values_from_table
from evidence_learning.models.builtin.ode import LearningOde
from evidence_learning.models.mode_learning import stimulus_classes
from evidence_learning.theory.identification import is_identified
from evidence_learning.theory.logistic_slope import logistic_slope
from evidence_learning.theory.rows import findings
from evidence_learning.theory.sessions import session_estimates

_NO_LEAK = "Durations do not vary, so integration is not identified, and B is held at 0."
_EARLY_SHARE = 0.05
_NEARBY_TRIALS = 400


class FittedOde:
    """The ODE's fit to all trials, in the units of the user's evidence."""

    def __init__(self, model: LearningOde, trials: pd.DataFrame, parameters: pd.DataFrame) -> None:
        self._dataset = dataset = model.dataset
        self._trials = trials = trials[trials["participant"].isin(parameters["participant"])]
        self._parameters = parameters.set_index(["parameter", "participant"]).sort_index()
        sequences = Sequences.from_trials(trials, dataset)
        everyone = Batch(sequences, torch.arange(len(sequences.participants)))
        gain, leak = (
            x[sequences.exists].numpy()
            for x in model.state(values_from_table(model, parameters), everyone)
        )
        signal = trials["participant"].map(self._parameters.loc["signal", "value"])
        self._durations = sequences.duration[sequences.exists].numpy()
        self._states = {
            "ode": trials[["participant", "trial"]].assign(signal=signal, gain=gain, leak=leak)
        }
        if "true_gain" in trials:
            self._states["truth"] = trials.rename(columns=lambda name: name.removeprefix("true_"))
        self._sessions = session_estimates(trials, dataset, self._parameters.loc["lapse", "value"])

    def sensitivity_table(self) -> pd.DataFrame:
        """The margin per unit of evidence at the median duration, by model and by session."""
        courses = {name: self._power_law(state)[0] for name, state in self._states.items()}
        return pd.concat(
            [*self._over_trials("sensitivity", courses), self._by_session("sensitivity")]
        )

    def model_free_table(self) -> pd.DataFrame:
        """The strength's weight in each trajectory, and the weight that the ODE amounts to."""
        name, parts = self._dataset.evidence_names[0], []
        found = pd.concat(x[x["term"] == name] for x in trajectories(self._trials, self._dataset))
        found = found.rename(columns={"trial": "x", "weight": "value"}).assign(panel="weight")
        found = found[["panel", "participant", "x", "value", "low", "high"]]
        sensitivity, exponent = self._power_law(self._states["ode"])
        strength, duration = self._trials["x1"].to_numpy(), self._durations / self._dataset.duration
        for participant, rows in self._trials.groupby("participant", sort=False).indices.items():
            # The slope depends on the stimuli, which often get harder as training goes on.
            places, count = spaced(len(rows)), min(_NEARBY_TRIALS, len(rows))
            first = np.clip(places - count // 2, 0, len(rows) - count)
            shown, nearby = rows[places], rows[first[:, None] + np.arange(count)]
            margins = sensitivity[shown, None] * duration[nearby] ** exponent[shown, None]
            lapse = self._parameters.loc[("lapse", participant), "value"]
            slope = logistic_slope(margins * strength[nearby], strength[nearby], lapse)
            own = found.iloc[shown].assign(series="trajectory")
            parts += [own, own.assign(series="ode", value=slope, low=np.nan, high=np.nan)]
        return pd.concat(parts)

    def integration_table(self) -> pd.DataFrame:
        """The exponent with which sensitivity grows with duration, and the leak B behind it."""
        if not self._dataset.varied_durations:
            return left_out(["exponent", "leak"], _NO_LEAK)
        exponents = {name: self._power_law(state)[1] for name, state in self._states.items()}
        leaks = {name: state["leak"].to_numpy() for name, state in self._states.items()}
        table = pd.concat(
            [
                *self._over_trials("exponent", exponents),
                *self._over_trials("leak", leaks),
                self._by_session("exponent"),
            ]
        )
        return table.assign(
            identified=table["participant"].map(is_identified(self._parameters.loc["initial_leak"]))
        )

    def signature_table(self) -> pd.DataFrame:
        """The decision variable's mean (a, b) and variance (c) within a trial, early and late.

        Each line is the median over participants. The variance does not depend on the evidence.
        """
        time = np.linspace(0, self._durations.max(), 61)
        size = self._trials["x1"].abs().to_numpy()
        sizes = stimulus_classes(size, np.ones_like(size))[:, 0]
        state = self._states["ode"]
        last = state.groupby("participant")["trial"].transform("max")
        parts = []
        for panel, stage, trial in (
            ("a", "early", np.ceil(_EARLY_SHARE * last)),
            ("b", "late", last),
        ):
            then = state[state["trial"] == trial]
            moments = np.array(
                [
                    [output_moments(k, b, t) for t in time]
                    for k, b in then[["gain", "leak"]].to_numpy()
                ]
            )
            mean = np.median(then[["signal"]].to_numpy() * moments[..., 0], axis=0)
            parts += [
                points(panel, f"{s:.3g}", x=time, value=s * mean, level=rank)
                for rank, s in enumerate(sizes)
            ]
            parts.append(points("c", stage, x=time, value=np.median(moments[..., 1], axis=0)))
        return pd.concat(parts)

    def _power_law(self, state: pd.DataFrame) -> tuple[NDArray, NDArray]:
        """The sensitivity and exponent nearest to the ODE's, which is what a session estimates."""
        gain, leak, signal = (
            state[name].to_numpy(copy=True) for name in ("gain", "leak", "signal")
        )
        durations = np.quantile(self._durations, np.linspace(0.025, 0.975, 20))
        margin = np.array([margins(gain, leak, np.full(len(gain), t), 1.0)[0] for t in durations])
        if not self._dataset.varied_durations:
            return signal * margin.mean(0), np.zeros_like(signal)
        design = np.column_stack(
            [np.ones(len(durations)), np.log(durations / self._dataset.duration)]
        )
        level, exponent = np.linalg.lstsq(design, np.log(margin))[0]
        return signal * np.exp(level), exponent

    def _over_trials(self, panel: str, courses: dict[str, NDArray]) -> list[pd.DataFrame]:
        parts, trial = [], self._trials["trial"].to_numpy()
        for participant, rows in self._trials.groupby("participant", sort=False).indices.items():
            shown = rows[spaced(len(rows))]
            parts += [
                points(panel, name, x=trial[shown], value=x[shown], participant=participant)
                for name, x in courses.items()
            ]
            if "truth" in courses:
                fitted, truth = courses["ode"][rows], courses["truth"][rows]
                recovery = {
                    f"{participant}, {panel}: correlation with the truth": np.corrcoef(
                        fitted, truth
                    )[0, 1],
                    f"{participant}, {panel}: RMS error": np.sqrt(np.mean((fitted - truth) ** 2)),
                }
                parts.append(findings(recovery))
        return parts

    def _by_session(self, parameter: str) -> pd.DataFrame:
        own = self._sessions[self._sessions["parameter"] == parameter]
        # A session near its ceiling gives a large sensitivity with a still larger error.
        margin, least = (own["high"] - own["low"]) / 2, 1 / self._dataset.evidence_rms
        bounded = (margin <= own["value"].abs().clip(lower=least)) | (parameter != "sensitivity")
        numbers = own[["value", "low", "high"]].where(is_identified(own) & bounded, axis=0)
        return numbers.assign(
            panel=parameter, series="sessions", x=own["trial"], participant=own["participant"]
        )
