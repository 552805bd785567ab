"""The final fits: one per outer fold to predict it, and one on all trials for the weights."""

import re

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from evidence_learning.compute.batch import Batch
from evidence_learning.compute.sequences import EVERY_FOLD, Sequences
from evidence_learning.data.columns import sample_names
from evidence_learning.fitting.likelihood import choice_nll, evaluate
from evidence_learning.fitting.optimisers.separate import parameter_spread
from evidence_learning.fitting.parameter_table import parameter_table
from evidence_learning.fitting.plan import outer_training
from evidence_learning.fitting.pooling.estimation import pool
from evidence_learning.fitting.pooling.pilot import pool_after_pilot
from evidence_learning.fitting.pooling.table import population_table
from evidence_learning.fitting.selection import ALL_TRIALS
from evidence_learning.fitting.simulate import RUNS, simulate_choices
from evidence_learning.fitting.solution import Aim, Case, Solution, Status
from evidence_learning.fitting.solve import predict, solve
from evidence_learning.fitting.tables import FitTables
from evidence_learning.fitting.threads import one_thread
from evidence_learning.models.interface import Model

# A user's column that has the name of a result is written with `recorded_` before it.
_RESULT_NAMES = re.compile(r"^(model|p|run\d+|w\d+|w_.+)$")


@one_thread()
def final_fits(
    model: Model, sequences: Sequences, selection: pd.DataFrame, folds: list[str]
) -> FitTables:
    """Fit the named folds with what the inner folds chose for each."""
    cases = {chosen_case(model, selection, fold): fold for fold in folds}
    parts = {
        fold: _held_out_tables(model, sequences, solution, fold)
        for case, fold in cases.items()
        if (solution := pool_after_pilot(model, sequences, case))
    }
    rest = [case for case, fold in cases.items() if fold not in parts]
    for alone in solve(model, sequences, rest) if rest else ():
        if (fold := cases[alone.case]) == ALL_TRIALS:
            parts[fold] = _all_trials_tables(model, sequences, alone)
        else:
            parts[fold] = _held_out_tables(model, sequences, _pooled(model, sequences, alone), fold)
        del alone  # a drifting model's holds every walk, which the next fit has no room for
    return FitTables.join([parts[fold] for fold in folds], sequences.participants)


def chosen_case(model: Model, selection: pd.DataFrame, fold: str) -> Case:
    """One final fit, with the prior and the stop that the inner folds chose for it."""
    train = outer_training(model.dataset)[fold]
    # Only the fit on all trials reports each participant's values from before pooling.
    aim = Aim.START if model.has_population and fold != ALL_TRIALS else Aim.REPORT
    if selection.empty:
        return Case(train, model.settings.prior_strengths[0], tuple(model.stops()), aim=aim)
    (place,) = np.flatnonzero(selection["chosen"].to_numpy() & (selection["fold"].array == fold))
    chosen = {name: selection[name].iat[place] for name in ("strength", "unordered", "stop")}
    strength, unordered = float(chosen["strength"]), bool(chosen["unordered"])
    if not model.stops():
        return Case(train, strength, unordered=unordered, aim=aim)
    # The candidates are read from the selection, as a model of fewer trials may list other stops.
    stop, last = int(chosen["stop"]), int(selection["stop"].max())
    return Case(train, strength, (stop,), last, unordered)


def _pooled(model: Model, sequences: Sequences, alone: Solution) -> Solution:
    pooling = pool(model, sequences, alone)
    return pooling.solution() if pooling else alone


def _held_out_tables(
    model: Model, sequences: Sequences, solution: Solution, fold: str
) -> FitTables:
    logits, status = predict(model, solution, sequences, EVERY_FOLD)
    usable = status != Status.FAILED
    held_out = sequences.scored & usable[:, None] & (sequences.fold == int(fold))
    predictions = _trial_index(sequences, held_out).assign(
        model=model.name,
        fold=sequences.fold[held_out].numpy(),
        choice=(sequences.response[held_out] > 0).long().numpy(),
        p=logits[held_out].sigmoid().numpy(),
    )
    in_training = predict(model, solution, sequences, solution.case.train, "search_logits")[0]
    fits = _fits(model, sequences, solution, fold, in_training, status)
    parameters = _labelled(parameter_table(model, sequences, solution, usable, {}), model, fold)
    return FitTables(fits, parameters, predictions, *(pd.DataFrame() for _ in range(3)))


def _all_trials_tables(model: Model, sequences: Sequences, alone: Solution) -> FitTables:
    solution, spread, population = alone, {}, pd.DataFrame()
    if pooling := pool(model, sequences, alone):
        pooling.correct_for_skew()
        solution = pooling.solution()
        spread, population = pooling.posterior_sd(solution), population_table(model, pooling)
    elif not model.pooled:
        spread = parameter_spread(model, sequences, solution)
    logits, status = predict(model, solution, sequences, EVERY_FOLD)
    usable = status != Status.FAILED
    parameters = parameter_table(model, sequences, solution, usable, spread)
    if pooling:
        parameters["alone"] = parameter_table(model, sequences, alone, usable, {})["value"]
    return FitTables(
        fits=_fits(model, sequences, solution, ALL_TRIALS, logits, status),
        parameters=_labelled(parameters, model, ALL_TRIALS),
        predictions=pd.DataFrame(),
        # The simulations come first, so that their workings are gone before the weights are held.
        simulations=_simulations(model, sequences, solution, logits, usable),
        weights=_weights(model, sequences, solution, usable),
        population=population,
    )


def _fits(
    model: Model,
    sequences: Sequences,
    solution: Solution,
    fold: str,
    training_logits: Tensor,
    status: Tensor,
) -> pd.DataFrame:
    training = Batch(sequences, torch.arange(len(status)), solution.case.train)
    nll = choice_nll(training_logits, training).where(status != Status.FAILED, torch.nan)
    fits = {
        "participant": sequences.participants,
        "model": model.name,
        "fold": fold,
        "joint": model.pooled,
        "strength": solution.case.strength,
        "unordered": solution.case.unordered or model.dataset.cues,
        "steps": solution.steps.numpy(),
        "training_trials": training.scored_response(torch.float64).count_nonzero(1).cpu().numpy(),
        "training_nll": nll.numpy(),
        "converged": (status <= Status.STOPPED_EARLY).numpy(),
        "status": [Status(code).text for code in status.tolist()],
    }
    return pd.DataFrame(fits)


def _labelled(parameters: pd.DataFrame, model: Model, fold: str) -> pd.DataFrame:
    parameters.insert(1, "model", model.name)
    parameters.insert(2, "fold", fold)
    return parameters


def _simulations(
    model: Model, sequences: Sequences, solution: Solution, logits: Tensor, usable: Tensor
) -> pd.DataFrame:
    kept = sequences.exists & usable[:, None]
    runs = simulate_choices(model, solution, sequences, logits)[:, kept].T
    choices = ((runs + 1) / 2).where(runs != 0, torch.nan).float().numpy()
    columns = pd.DataFrame(choices, columns=sample_names(RUNS, "run"))
    return pd.concat([_trial_index(sequences, kept), columns], axis=1)


def _trial_index(sequences: Sequences, chosen: Tensor) -> pd.DataFrame:
    """The columns that say which trial each row of a table is about."""
    row, column = chosen.numpy().nonzero()
    index = {"participant": pd.Index(sequences.participants)[row], "trial": column + 1}
    if sequences.labels.columns.empty:
        return pd.DataFrame(index)
    labels = sequences.labels[chosen[sequences.exists].numpy()].reset_index(drop=True)
    labels = labels.rename(columns=lambda name: _RESULT_NAMES.sub(r"recorded_\g<0>", name))
    return pd.concat([pd.DataFrame(index), labels], axis=1)


def _weights(
    model: Model, sequences: Sequences, solution: Solution, usable: Tensor
) -> pd.DataFrame:
    weights = evaluate(model, model.weights, solution.values, sequences, EVERY_FOLD)
    if weights is None:
        return pd.DataFrame()
    chosen = sequences.exists & usable[:, None]
    weights = (weights.flatten(0, 1) if chosen.all() else weights[chosen]).div_(
        torch.tensor(model.dataset.evidence_scale)
    )
    columns = pd.DataFrame(weights.numpy(), columns=model.dataset.weight_names, copy=False)
    return pd.concat([_trial_index(sequences, chosen), columns], axis=1)
