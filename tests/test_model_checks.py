"""A model that sees the choices it should predict is refused before it is fitted."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from support import cleaned, prepare, static_cohort

from evidence_learning import InputError, cross_validate, fit
from evidence_learning.runtime.fit_jobs import load_job

MODEL = """
import torch
from evidence_learning import Model, ModelSettings, Parameter

class Own(Model):
    settings_type = ModelSettings

    def parameters(self, strength):
        return {{"weight": Parameter(0.3, scale=0.1), "pull": Parameter(0.0, 0.1, {bounds})}}

    def logits(self, values, batch):
        return values["weight"][:, None] * batch.strength + 0 * values["pull"][:, None]

    def {method}(self, values, batch):
        response, pull = batch.response, values["pull"][:, None]
        previous = torch.nn.functional.pad(response, (1, -1))
        following = torch.nn.functional.pad(response, (-1, 1))
        return values["weight"][:, None] * batch.strength + pull * ({term})
"""
TABLE = static_cohort(np.ones(4), 2, 300, clicks=True)


def model_file(folder, term, method="logits", bounds=""):
    (folder / "own.py").write_text(MODEL.format(term=term, method=method, bounds=bounds))
    return str(folder / "own.py")


@pytest.mark.parametrize(
    "term",
    [
        "response",
        "following",
        "response * following",
        "response.mean(1, keepdim=True)",
        "response.roll(1, 1)",  # the first trial gets the last choice
        "response * (batch.target == 0.5)",
        "response * (pull < 0)",
        "batch.sequences.response[batch.rows]",
    ],
)
def test_a_leak_through_a_parameter_that_starts_at_zero_is_refused(tmp_path, term):
    with pytest.raises(InputError, match="'own' sees choices that it should predict"):
        cross_validate(model_file(tmp_path, term), TABLE)


@pytest.mark.parametrize("method", ["logits", "search_logits", "rough_logits"])
@pytest.mark.parametrize("bounds", ["lower=0", "upper=0", "lower=0, upper=0.001"])
def test_a_leak_is_found_in_each_form_of_the_log_odds_and_from_a_bound(tmp_path, method, bounds):
    with pytest.raises(InputError, match=f"changed its `{method}`"):
        fit(model_file(tmp_path, "response", method, bounds), TABLE)


@pytest.mark.parametrize("term", ["previous", "(response.cumsum(1) - response) / 10"])
def test_earlier_choices_may_be_used(tmp_path, term):
    assert len(cross_validate(model_file(tmp_path, term), TABLE)) == len(TABLE)


def test_a_workflow_job_refuses_a_leak(tmp_path):
    files = SimpleNamespace(trials=tmp_path / "trials.parquet", dataset=tmp_path / "dataset.json")
    cleaned(TABLE).to_parquet(files.trials)
    prepare(TABLE, "lr")[0].dataset.save(files.dataset)
    snakemake = SimpleNamespace(
        input=files,
        rule="inner",
        wildcards=SimpleNamespace(model="own", job="2-2"),
        resources=SimpleNamespace(device="cpu"),
    )
    own = {"entry": model_file(tmp_path, "response"), "settings": None}
    with pytest.raises(InputError, match="sees choices"):
        load_job(snakemake, SimpleNamespace(settings={"model.own": own, "seed": 0}), "inner")


@pytest.mark.parametrize("effort", ["0", "-1", "'high'", "float('nan')"])
def test_an_effort_that_no_time_can_be_judged_by_is_refused(tmp_path, effort):
    path = Path(model_file(tmp_path, "previous"))
    path.write_text(f"{path.read_text()}    effort = {effort}\n")
    with pytest.raises(InputError, match="`effort` must be a number above 0"):
        fit(str(path), TABLE)
