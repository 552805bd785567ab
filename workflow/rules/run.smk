# What happens once in a run, around its jobs.
import shlex
import sys

from snakemake.settings.types import DeploymentMethod

from evidence_learning.fitting.device import choose_device
from evidence_learning.locations import IN_CHECKOUT, PACKAGE
from evidence_learning.runtime.memory import release_memory
from evidence_learning.runtime.provenance.run import Run
from evidence_learning.runtime.provenance.staleness import INHERITED


def is_output(path):
    """Whether a job could write there. A Snakefile that loads this one has rules without a recipe."""
    for maker in workflow.rules:
        if "recipe" in maker.params.keys() and maker.is_producer(path.as_posix()):
            figure = maker.get_wildcards(path.as_posix()).get("figure")
            return figure is None or notebook(figure).exists()
    return False


def check_input(config):
    from evidence_learning.study import Study  # slow to load, and most runs do without

    Study.from_config(config)
    release_memory()  # this process lasts for the whole run


RUN = Run(CONFIG, CONFIG_FILES, OVERRIDES, check_input, is_output)


def plan_with_provenance(plan=workflow._build_dag):
    """Add the jobs that the provenance calls for to the plan, without changing a file.

    Snakemake has no public way to do so: `onstart` comes after the plan and not at all if it is
    empty, and `--forcerun` would also make each file a target.
    """
    with plain_errors():
        reasons = RUN.to_remake()
    workflow.dag.forcefiles.update((RESULTS / name).as_posix() for name in reasons)
    if workflow.dryrun:
        for name, reason in reasons.items():
            if not reason.startswith(INHERITED):
                print(f"Not current: {RESULTS / name} ({reason})", file=sys.stderr)
    plan()


if workflow.is_main_process:
    workflow._build_dag = plan_with_provenance

# The conda environment holds the dependencies. Snakemake finds an installed package by itself.
if IN_CHECKOUT and DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method:
    shell.prefix(f"set -euo pipefail; export PYTHONPATH={shlex.quote(str(PACKAGE.parent))}; ")


# `--touch` calls these handlers too, though it runs no job.
onstart:
    if not workflow.touch:
        with plain_errors():
            if workflow.local_exec and CONFIG.fit.device != "cpu":
                choose_device(CONFIG.fit.device)
            RUN.start()
        show_time_left()


onsuccess:
    if not workflow.touch:
        RUN.end(finished=True)
    pages = [RESULTS / "summary.html", RESULTS / "verdicts" / "summary.html"]
    logger.info(f"Done. Open {next(filter(Path.exists, pages), RESULTS)}")


onerror:
    if not workflow.touch:
        RUN.end(finished=False)
