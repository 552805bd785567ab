# A job's recipe is its settings and a digest of its code. Snakemake reruns a job when that changes.
from evidence_learning.models.registry import model_file
from evidence_learning.runtime.provenance.code import code_digest, portable_name
from evidence_learning.recovery.plan import DEFAULT_COHORT, rivals
from evidence_learning.report.sources import TEMPLATES, caption

SETTINGS = RUN.settings
LOAD_SCRIPT = "simulate" if CONFIG.data.simulated else "read"
COHORT_SETTINGS = ["simulation.samples", "cross_validation", "seed"]
VERDICT_SOURCES = [*TEMPLATES, caption("contrasts")]
PAGE_SOURCES = [*VERDICT_SOURCES, *map(caption, [*FIGURES, *THEORY_FIGURES, "rules"])]


def script_file(name):
    return str(WORKFLOW / "scripts" / f"{name}.py")


def notebook(figure):
    """A notebook of the same name in ./notebooks replaces the workflow's own."""
    own = Path("notebooks", f"{figure}.ipynb")
    return own.absolute() if own.exists() else WORKFLOW / own


def recipe(script, *keys, models=(), files=()):
    def describe(wildcards):
        used = [*keys, *(f"model.{name}" for name in models)]
        sources = [script_file(script), *files, *(model_file(CONFIG.entry(m)) for m in models)]
        code = list(map(portable_name, sources))
        settings = {key: SETTINGS[key] for key in used}
        return {"settings": settings, "code": code, "sha256": code_digest(code)}

    return describe


def model_recipe(script):
    return lambda wildcards: recipe(script, "seed", models=[wildcards.model])(wildcards)


def load_recipe(wildcards):
    keys = ["simulation", "seed"] if CONFIG.data.simulated else []
    own = [CONFIG.data.prepare] if CONFIG.data.prepare else []
    with plain_errors():
        return recipe(LOAD_SCRIPT, "data", *keys, files=own)(wildcards) | {"raw_data": RUN.raw_data}


def cohorts_recipe(wildcards):
    models = CONFIG.entries if wildcards.kind == DEFAULT_COHORT else []
    return recipe("recovery_cohorts", *COHORT_SETTINGS, "analysis", models=models)(wildcards)


def fit_back_recipe(wildcards):
    others = rivals(wildcards.model, CONFIG.recovery.models)
    keys = [*COHORT_SETTINGS, "recovery.participants", "recovery.trials", "recovery.models"]
    return recipe("recovery_models", *keys, models=[wildcards.model, *others])(wildcards)
