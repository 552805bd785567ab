# The config, the folders, and which files each rule reads.
from dataclasses import fields
from pathlib import Path

from snakemake.common.configfile import load_configfile
from snakemake.utils import update_config

from evidence_learning.config import Config
from evidence_learning.config_files import read_layers, read_overrides
from evidence_learning.data.dataset import Dataset
from evidence_learning.errors import plain_errors
from evidence_learning.fitting.plan import job_ranges
from evidence_learning.fitting.tables import FitTables
from evidence_learning.lineup import Lineup
from evidence_learning.locations import WORKFLOW
from evidence_learning.recovery.plan import cohort_jobs


def config_as_typed():
    """Snakemake has read the config as usual YAML, in which participant 010 is number 8."""
    from_files = {}
    for layer in [*map(load_configfile, CONFIG_FILES), workflow.config_settings.config]:
        update_config(from_files, layer)
    # A workflow that loads this one as a module may have built the config in its own way.
    return read_layers(CONFIG_FILES, OVERRIDES) if config == from_files else config


with plain_errors("Error in the config:\n"):
    CONFIG_FILES = list(map(str, workflow.configfiles))
    OVERRIDES = read_overrides(workflow.config_settings.config_args)
    CONFIG = Config.parse(config_as_typed())

RESULTS = CONFIG.folder
FITS = RESULTS / "fits"
LOGS = RESULTS / "logs"
THEORY = RESULTS / "theory"
TRIALS = RESULTS / "data" / "trials.parquet"
DATASET = RESULTS / "data" / "dataset.json"
ENVIRONMENT = WORKFLOW / "envs" / "environment.yaml"

FIT_TABLES = [table.name for table in fields(FitTables)]
ANSWER_FIGURES = ["improvement", "weights", "feedback", "data_quality"]
FIGURES = [*ANSWER_FIGURES, "figure1", "figure2", "figure3", "figure4", "figure5", "checks"]
THEORY_MODELS = ["static", "exponential", "ode"]
SIMULATION_FIGURES = ["nonlinear", "linear", "dynamics", "sweeps"]
FITTED_ODE_FIGURES = ["sensitivity", "model_free", "integration", "signature"]
THEORY_FIGURES = [*SIMULATION_FIGURES, *FITTED_ODE_FIGURES]


wildcard_constraints:
    area="(?:theory/|recovery/|verdicts/)?",
    model=r"\w+",
    figure=r"\w+",
    job=r"\d+-\d+",


def figure_files(suffix):
    return [RESULTS / "figures" / f"{figure}.{suffix}" for figure in FIGURES]


def theory_files(suffix, figures=THEORY_FIGURES):
    return [THEORY / "figures" / f"{figure}.{suffix}" for figure in figures]


def theory_in_summary(wildcards):
    """A study of real data shows no simulation, so it has only the ODE, if that fits its trials."""
    if not CONFIG.data.simulated and cleaned_dataset().samples > 1:
        return {}
    figures = THEORY_FIGURES if CONFIG.data.simulated else FITTED_ODE_FIGURES
    return {
        "theory_dataset": rules.learning_data.output.dataset,
        "theory_overall": rules.learning_fits.output.overall,
        "theory_fits": rules.learning_fits.output.fits,
        "theory_parameters": rules.learning_fits.output.parameters,
        "theory_tables": theory_files("csv", figures),
        "theory_figures": theory_files("png", figures),
        "theory_printable": theory_files("pdf", figures),
    }


def figure_dataset(wildcards):
    """The recovery figure describes no one data set."""
    if wildcards.area == "recovery/":
        return []
    return [THEORY / "data" / "dataset.json" if wildcards.area == "theory/" else DATASET]


def cohort_files():
    names = cohort_jobs(CONFIG.recovery, CONFIG.simulation)
    return [RESULTS / "recovery" / "cohorts" / f"{name}.parquet" for name in names]


def cleaned_dataset(area=""):
    """Snakemake plans what depends on this once the data have been cleaned."""
    cleaning = checkpoints.learning_data if area else checkpoints.clean
    return Dataset.load(cleaning.get().output.dataset)


def lineup():
    return Lineup.of(CONFIG, cleaned_dataset())


def left_out(wildcards):
    return lineup().left_out


def fitted_models(wildcards):
    return lineup().fitted


def shown_learner(wildcards):
    return list(filter(None, [lineup().learner]))


def claim_files(folder):
    return {
        "measures": folder / "claim_measures.csv",
        "individual": folder / "claims_by_participant.csv",
        "individual_measures": folder / "claim_measures_by_participant.csv",
    }


def contrast_files(folder):
    """None, unless the design names something to compare."""
    if not CONFIG.design.factors:
        return {}
    return {
        "contrasts": folder / "contrasts.csv",
        "contrast_figure": folder / "figures" / "contrasts.png",
    }


def rule_files():
    """None, if the config lists no rule."""
    if not CONFIG.rules:
        return {}
    return {"rules": RESULTS / "rules.csv", "rules_figure": RESULTS / "figures" / "rules.png"}


def model_tables(table, models=fitted_models):
    return lambda wildcards: [FITS / model / f"{table}.parquet" for model in models(wildcards)]


def job_files(stage, *patterns):
    """The outputs of all of a stage's jobs."""

    def files(wildcards):
        name, dataset = wildcards.model, cleaned_dataset(wildcards.area)
        model = CONFIG.build(name, dataset)
        return [
            RESULTS / f"{wildcards.area}fits" / name / stage / pattern.format(job=job)
            for job in job_ranges(model, stage, CONFIG.fit)
            for pattern in patterns
        ]

    return files
