"""Snakemake on an experiment with cues, groups and a crossover."""

import numpy as np
import pandas as pd
import pytest
from checkout import Lab

from evidence_learning import Study
from evidence_learning.simulation.designed import cue_learners
from evidence_learning.storage import read_csv

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:Fits of")]

GROUPS = ["<b>$a_$</b>", "patient"]
SETTINGS = {
    "design": {"evidence": "cues", "between": ["group"], "within": ["drug"]},
    "models": ["d_gbml"],
    "model_settings": {"d_gbml": {"prior_strengths": [1]}},
}


def test_the_workflow_gives_the_contrasts_of_study_with_a_figure_and_a_page(tmp_path):
    drug = np.resize([[1, 0], [0, 1]], (8, 2))
    table = cue_learners(np.random.default_rng(0), 0.05 + 0.05 * drug, 60)
    table = table.assign(drug=np.repeat(drug.ravel(), 60), group=np.repeat(GROUPS, 4 * 120))
    lab, results = Lab(tmp_path), tmp_path / "results/drug"
    table.to_csv(tmp_path / "trials.csv", index=False)
    config = lab.write_config("drug.yaml", study="drug", data={"path": "trials.csv"}, **SETTINGS)
    lab.snakemake("verdicts", "results/drug/contrasts.csv", "--configfile", config)

    found, expected = read_csv(results / "contrasts.csv"), Study(table, **SETTINGS).contrasts()
    assert set(found["factor"]) == {"group", "drug", "drug x group"}
    columns = ["quantity", "estimate", "low", "high", "p", "p_adjusted"]
    pd.testing.assert_frame_equal(found[columns], expected[columns], atol=1e-3, check_dtype=False)
    pd.testing.assert_frame_equal(
        read_csv(results / "verdicts/contrasts.csv")[columns],
        found.loc[found["family"] == "behaviour", columns].reset_index(drop=True),
    )
    page = (results / "verdicts/summary.html").read_text()
    assert "patient minus &lt;b&gt;$a_$" in page
    assert "data:image/" in page
    rows = read_csv(results / "fits/d_gbml/participants.csv")
    assert len(rows) == 8
    assert (rows["learning_rate"] != rows["learning_rate_alone"]).any()
