"""The quick study, run through Snakemake."""

import json
import re
from importlib.metadata import version

import numpy as np
import pandas as pd
import pytest
import yaml
from checkout import ROOT, Checkout, refitted
from pypdf import PdfReader
from support import mean_nll

from evidence_learning import Study, cross_validate, simulate
from evidence_learning.config import Config
from evidence_learning.report.sources import caption
from evidence_learning.runtime.provenance.audit import audit, trace
from evidence_learning.runtime.provenance.record import Provenance
from evidence_learning.simulation.kinds import KINDS
from evidence_learning.storage import read_csv

pytestmark = pytest.mark.slow
QUICK = ("--configfile", "config/quick.yaml")
CONFIG = Config.parse(yaml.safe_load((ROOT / "config/quick.yaml").read_text()))


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    checkout = Checkout(tmp_path_factory.mktemp("a study"))
    checkout.first_run = checkout.snakemake(
        "all", "recovery", "verdicts", "power", "trajectories", *QUICK
    )
    return checkout


@pytest.fixture(scope="module")
def results(checkout):
    return checkout.folder / CONFIG.folder


def test_the_quick_study_runs_every_rule(checkout):
    # The rules of the contrasts need a design, and have a test of their own.
    rules = "".join(
        x.read_text() for x in ROOT.glob("workflow/rules/*.smk") if x.stem != "contrasts"
    )
    defined = set(re.findall(r"^(?:rule|checkpoint) (\w+):", rules, re.M))
    assert set(re.findall(r"\(Rule: (\w+)\)", checkout.first_run)) == defined | {
        "all",
        "recovery",
        "verdicts",
        "power",
        "trajectories",
    }


def test_the_run_tells_the_time_left(checkout):
    assert re.search(r"^Roughly \d+ (s|min) left, after \d+ (s|min)\.$", checkout.first_run, re.M)
    # There is no estimate until all jobs are planned, which must not wait for the slow models.
    planned = checkout.first_run.index("Preparing the learning data")
    assert planned < checkout.first_run.index("n_gbml: final fits")


def test_the_comparison_follows_from_the_predictions(results):
    predictions = pd.read_parquet(results / "predictions.parquet")
    comparison = pd.read_csv(results / "comparison.csv").set_index("model")
    assert list(predictions) == ["participant", "trial", "model", "fold", "choice", "p"]
    assert list(comparison.index) == CONFIG.models
    scored = pd.read_csv(results / "exclusions.csv")["scored"].sum()
    for model, own in predictions.groupby("model"):
        row = comparison.loc[model]
        assert len(own) == scored
        assert row["nll"] == pytest.approx(mean_nll(own))
        assert row["difference"] == pytest.approx(
            row["nll"] - comparison.loc["lr", "nll"], abs=1e-7
        )
        assert 0.56 < row["nll_low"] < row["nll"] < row["nll_high"] < 0.65
    # The cohort is made of learners.
    assert comparison.loc["d_gbml", "difference"] < 0


def test_the_workflow_and_the_python_interface_agree(results):
    expected = cross_validate("d_gbml", simulate(**CONFIG.simulation.model_dump()))
    found = pd.read_parquet(results / "predictions.parquet").query("model == 'd_gbml'")
    np.testing.assert_allclose(found["p"], expected["p"], atol=1e-4)
    study = Study(simulate(**CONFIG.simulation.model_dump()), models=["lr", "d_gbml"])
    ours = study.comparison().drop(columns="note").set_index("model")
    theirs = read_csv(results / "comparison.csv").set_index("model").loc[ours.index, ours.columns]
    pd.testing.assert_frame_equal(ours, theirs, atol=1e-6, check_dtype=False)


@pytest.mark.parametrize(
    ("figure", "panels"), [(1, "abc"), (2, "bcd"), (3, "abcde"), (4, "abcdef"), (5, "abcd")]
)
def test_every_panel_has_numbers(results, figure, panels):
    table = pd.read_csv(results / f"figures/figure{figure}.csv").dropna(subset="value")
    assert set(table["panel"].str[0]) == set(panels)
    assert (results / f"figures/figure{figure}.pdf").read_bytes().startswith(b"%PDF")


def test_each_caption_explains_its_figures_panels(results):
    for table in results.rglob("figures/*.csv"):
        panels = {name for name in pd.read_csv(table)["panel"] if len(name) == 1}
        cited = " ".join(re.findall(r"\(([a-f](?:, [a-f])*)\)", caption(table.stem).read_text()))
        assert panels <= set(cited), table.name


def test_claims_agree_with_the_comparison_and_lead_the_summary(results):
    claims = pd.read_csv(results / "claims.csv").set_index("claim")
    pair = (
        pd.read_csv(results / "pairwise.csv").set_index(["model", "reference"]).loc["n_gbml", "ddm"]
    )
    # The verdict is about the typical participant, and the comparison gives the mean.
    assert pair["difference_low"] < claims.loc["n_gbml_beats_ddm", "statistic"]
    assert claims.loc["n_gbml_beats_ddm", "statistic"] < pair["difference_high"]
    assert "not applicable" not in set(claims["verdict"])
    put_in = ["rt_falls", "rt_rises_with_difficulty", "errors_rise_with_difficulty"]
    assert (claims.loc[put_in, "verdict"] == "supported").all()
    page = (results / "summary.html").read_text()
    assert page.index("Reaction times fall") < page.index("Do they improve?")
    assert page.index("By which rule?") < page.index("<b>Rules (simulated).")
    assert page.count('<details class="person"') == CONFIG.simulation.participants
    fits = pd.read_csv(results / "comparison.csv").set_index("model")["fits"]
    assert (fits["lr"], fits["n_gbml"]) == (6 * CONFIG.simulation.participants, 6)
    methods = (results / "methods.md").read_text()
    for part in (*CONFIG.models, f"{fits.sum()} final fits", f"NumPy {version('numpy')}"):
        assert part in methods


def test_the_central_verdicts_are_right_and_the_same_by_every_route(results):
    study = Study(simulate(**CONFIG.simulation.model_dump()), models=[])
    for name, expected in (
        ("claims.csv", study.verdicts()),
        ("claims_by_participant.csv", study.participant_verdicts()),
    ):
        for folder in (results, results / "verdicts"):
            found = read_csv(folder / name)[: len(expected)]
            assert found["verdict"].tolist() == expected["verdict"].tolist()
            np.testing.assert_allclose(found["p"], expected["p"], rtol=1e-4)
    central = read_csv(results / "claims.csv").query("family == 'central'")
    # All three are true, but this cohort is too small to show more than the change.
    assert central["verdict"].tolist() == ["inconclusive", "supported", "inconclusive"]
    assert "Feedback moves the weights" in (results / "verdicts/summary.html").read_text()


def test_as_published_layers_into_its_own_folder_with_priors_and_biases_off(checkout, results):
    layers = (*QUICK, "config/as-published.yaml")
    small = checkout.write_config(
        "small.yaml", simulation={"participants": 2}, models=["lr", "d_gbml"]
    )
    before = (results / "comparison.csv").read_bytes()
    checkout.snakemake("compare", *layers, small)
    folder = results.with_name(f"{results.name}-as-published")
    assert (pd.read_csv(folder / "fits.csv")["strength"] == 0).all()
    parameters = pd.read_csv(folder / "fits/d_gbml/parameters.csv").set_index("parameter")["value"]
    assert (parameters["bias"] == 0).all()
    assert (parameters[["learning_rate", "decay"]] < 0).any()
    assert (results / "comparison.csv").read_bytes() == before


def test_the_ode_wins_on_monkeys_that_follow_it(results):
    scores = pd.read_csv(results / "theory/comparison.csv").pivot(
        index="participant", columns="model", values="nll"
    )
    assert set(scores) == {"ode", "static", "exponential"}
    assert (scores["ode"] < scores["static"]).all()
    assert len(list(results.glob("theory/figures/*.png"))) == 8
    assert "These learning curves are simulated" in (results / "summary.html").read_text()


def test_the_gains_add_up_and_the_summary_puts_them_in_words(results):
    gains = pd.read_csv(results / "gains.csv").set_index("to")["gain"]
    difference = pd.read_csv(results / "comparison.csv").set_index("model")["difference"]
    assert gains[["lr_history", "drift", "drift_learner"]].sum() == pytest.approx(
        -difference["drift_learner"], abs=1e-7
    )
    assert gains["drift_learner"] > 0
    page = " ".join((results / "summary.html").read_text().split())
    assert f"(drift to drift_learner) saves {gains['drift_learner']:.4f} nats" in page


def test_each_participant_has_a_row_of_parameters_with_intervals_and_flags(results):
    table = pd.read_csv(results / "fits/d_gbml/participants.csv")
    assert len(table) == CONFIG.simulation.participants
    free = table[~table["decay_at_bound"]]
    assert (free["decay_low"] <= free["decay"]).all()
    assert (free["decay"] < free["decay_high"]).all()
    assert table.loc[table["decay_at_bound"], "decay_low"].isna().all()


def test_recovery_covers_every_kind_and_finds_the_model_with_history(results):
    assert pd.read_csv(results / "recovery/rates.csv")["kind"].nunique() == len(KINDS) + 1
    confusion = pd.read_csv(results / "recovery/confusion.csv")
    assert confusion.groupby("generator")["best_for_share"].sum().tolist() == pytest.approx([1, 1])
    best = confusion[confusion["best_for_cohort"]].set_index("generator")["fitted"]
    assert best.to_dict() == {"lr": "lr", "lr_history": "lr_history"}


def test_everything_says_that_it_is_simulated(results):
    assert "Simulated data." in (results / "summary.html").read_text()
    for path in results.rglob("*.csv"):
        assert pd.read_csv(path, low_memory=False)["simulated"].all(), path
    for path in results.rglob("*.pdf"):
        assert "SIMULATED DATA" in PdfReader(path).pages[0].extract_text(), path


def test_a_second_run_does_nothing_even_after_a_touch(checkout):
    (checkout.folder / "src/evidence_learning/compute/scan.py").touch()
    assert "Nothing to be done" in checkout.snakemake(*QUICK)


def test_a_changed_notebook_refits_nothing(checkout):
    with checkout.edited("notebooks/figure2.ipynb", "\n"):
        jobs = checkout.planned(*QUICK)
    assert jobs == ["Drawing figure2", f"Writing {CONFIG.folder}/summary.html"]


def test_changed_model_code_refits_that_model_and_its_relatives_alone(checkout):
    with checkout.edited("src/evidence_learning/models/builtin/drift.py", "# edited\n"):
        assert refitted(checkout.planned(*QUICK)) == {"drift", "drift_learner"}
    with checkout.edited("src/evidence_learning/analysis/claims/feedback.py", "# edited\n"):
        assert refitted(checkout.planned(*QUICK)) == set()


def test_the_audit_passes_and_traces_a_figure_to_its_source(checkout, results):
    assert audit(results).problems == []
    steps = "\n".join(trace(results, "figures/figure2.pdf"))
    order = ["rule draw", "rule comparison", "rule clean", "rule load", "simulated, from no data"]
    assert sorted(order, key=steps.index) == order
    assert f"rule refit; model {', '.join(sorted(CONFIG.models))}; seed 0; device cpu" in steps
    job = Provenance.load(results).makers()["fits/n_gbml/refit/1-6/predictions.parquet"]
    assert job["software"]["packages"]["torch"].startswith(version("torch"))
    assert (job["device"], job["settings"]["seed"]) == ("cpu", 0)
    assert job["settings"]["model.n_gbml"]["settings"]["max_steps"] == 100


def test_the_report_holds_captioned_figures_and_tables(checkout):
    checkout.snakemake("--report", "report.html", *QUICK)
    page = (checkout.folder / "report.html").read_text()
    for part in ("figure3.png", "comparison.csv", "says whether the participants learn"):
        assert part in page


def test_changed_shared_code_refits_the_models_that_import_it(checkout):
    with checkout.edited("src/evidence_learning/models/learner.py", "# edited\n"):
        models = refitted(checkout.planned(*QUICK))
    assert models >= {"d_gbml", "n_gbml"}
    assert "lr" not in models


def test_changed_model_settings_refit_that_model_alone(checkout):
    layer = checkout.write_config("layer.yaml", model_settings={"d_gbml": {"max_decay": 0.1}})
    assert refitted(checkout.planned(*QUICK, layer)) == {"d_gbml"}


def test_notebooks_are_stored_without_outputs():
    for path in ROOT.glob("notebooks/*.ipynb"):
        assert not any(cell.get("outputs") for cell in json.loads(path.read_text())["cells"])
