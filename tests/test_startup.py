"""Planning a study must not wait for torch, numba or SciPy, which take seconds to import."""

import subprocess
import sys

from support import static_cohort

from evidence_learning.locations import WORKFLOW

PLANNING = """
import sys

import evidence_learning.fitting.device
import evidence_learning.fitting.selection
import evidence_learning.fitting.tables
import evidence_learning.models.bounded_rational
import evidence_learning.simulation.cohort
import pandas as pd
from evidence_learning import Model, ModelSettings, Parameter
from evidence_learning.config import Config
from evidence_learning.data.dataset import Dataset
from evidence_learning.fitting.plan import job_ranges
from evidence_learning.models.registry import build_model, model_names, model_type

config = Config.parse({"model_settings": {"n_gbml": {"hidden": 8}, "ddm": {"starts": 2}}})
assert config.by_key()["model.n_gbml"]["settings"]["hidden"] == 8
trials = pd.DataFrame({"participant": "a", "trial": [1, 2], "target": [0, 1], "x1": [-1, 1]})
trials["x2"] = trials["x1"]
dataset = Dataset.describe(trials, config.timing, config.cross_validation, "test")
for name in model_names():
    kind = model_type(name)
    kind.why_not(dataset), kind.needs_feedback, kind.rate_profile, kind.has_weights(), kind.pooled
    for stage in ("inner", "refit"):
        job_ranges(build_model(name, None, dataset, 0), stage, config.fit)
print(sorted({"torch", "numba", "scipy.special", "requests"} & set(sys.modules)))
"""


def test_the_config_the_models_facts_and_the_plan_of_jobs_load_no_slow_library():
    result = subprocess.run([sys.executable, "-c", PLANNING], capture_output=True, text=True)
    assert result.stdout == "[]\n", result.stderr


def test_the_verdicts_trajectories_check_and_parsing_the_workflow_load_no_torch(tmp_path):
    static_cohort([1, 0.5], 2, 100).to_csv(tmp_path / "trials.csv", index=False)
    script = f"""
import sys
from snakemake.cli import args_to_api, parse_args
from evidence_learning import Study
from evidence_learning.command.main import main

assert len(Study("trials.csv", models=[]).verdicts()) == 12
assert len(Study("trials.csv").trajectories()) == 2 * 100 * 5
assert main(["check", "trials.csv"]) == 0
parser, arguments = parse_args(["--snakefile", {str(WORKFLOW / "Snakefile")!r}, "--list-rules"])
assert args_to_api(arguments, parser)
assert "torch" not in sys.modules
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
