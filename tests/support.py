"""Small builders that several test files use."""

import numpy as np
import pandas as pd
import torch

from evidence_learning.analysis.claims.tables import Verdicts
from evidence_learning.analysis.measures.kernels import Kernels
from evidence_learning.analysis.measures.regression import windowed_regression
from evidence_learning.analysis.settings import AnalysisSettings
from evidence_learning.compute.batch import Batch
from evidence_learning.compute.sequences import Sequences
from evidence_learning.data import prepared
from evidence_learning.data.cleaning import clean
from evidence_learning.data.design import Design
from evidence_learning.data.recording import Origin, Recording
from evidence_learning.data.settings import CleaningSettings, FoldSettings, Timing
from evidence_learning.models.registry import build_model


def prepare(table, name, settings=None, *, timing=None, evidence="samples", **cleaning):
    """A model and the sequences that it is fitted to."""
    trials, _, dataset = prepared.prepare(
        Recording(table, Origin(source="test")),
        CleaningSettings(**cleaning),
        Timing.parse(timing),
        FoldSettings(),
        Design(evidence=evidence),
    )
    return build_model(name, settings, dataset, seed=0), Sequences.from_trials(trials, dataset)


def everyone(sequences):
    return Batch(sequences, torch.arange(len(sequences.participants)))


def same_for_all(sequences, **values):
    """Parameter values with a row per participant."""
    count = len(sequences.participants)
    return {
        name: torch.tensor(np.array([value] * count, dtype=float), requires_grad=True)
        for name, value in values.items()
    }


def static_cohort(weights, participants, trials, seed=0, *, clicks=False, shared=False):
    """Logistic choosers. `weights` is [position] or [trial, position]."""
    random = np.random.default_rng(seed)
    weights = np.asarray(weights, dtype=float)
    samples = weights.shape[-1]
    evidence = random.normal(size=(1 if shared else participants, trials, samples))
    evidence = np.broadcast_to(
        np.sign(evidence) if clicks else evidence, (participants, trials, samples)
    )
    choice = random.logistic(size=(participants, trials)) < (evidence * weights).sum(-1)
    return pd.DataFrame(
        {
            "participant": np.repeat([f"p{n}" for n in range(participants)], trials),
            "trial": np.tile(np.arange(1, trials + 1), participants),
            "choice": choice.ravel().astype(float),
            "target": (np.sign(evidence.sum(-1)).ravel() + 1) / 2,
            **{f"x{i + 1}": evidence[..., i].ravel() for i in range(samples)},
        }
    )


def mean_nll(predictions):
    chosen = np.where(predictions["choice"] == 1, predictions["p"], 1 - predictions["p"])
    return pd.Series(-np.log(chosen)).groupby(predictions["participant"].to_numpy()).mean().mean()


def cleaned(table):
    return clean(table, CleaningSettings(), FoldSettings())[0]


def table_of(claims, participants=()):
    trusted = {"participants": None, "groups": None}
    return Verdicts({"": claims}, list(participants), trusted).group().set_index("claim")


def verdicts(claims):
    return table_of(claims)["verdict"].to_dict()


def regression_of(table, **settings):
    dataset = prepare(table, "lr")[0].dataset
    windows = windowed_regression(cleaned(table), dataset, AnalysisSettings(**settings))
    return Kernels.from_regression(windows)
