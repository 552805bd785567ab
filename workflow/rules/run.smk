# What happens once in a run, around its jobs.
import shlex

from snakemake.settings.types import DeploymentMethod

from evidence_learning.fitting.device import choose_device
from evidence_learning.locations import IN_CHECKOUT, PACKAGE
from evidence_learning.runtime.provenance.run import Run
from evidence_learning.study import Study

RUN = Run(
    CONFIG, list(map(str, workflow.configfiles)), workflow.config_settings.config, Study.from_config
)

if workflow.is_main_process and not workflow.output_settings.dryrun:
    with plain_errors():
        RUN.before_planning()

# The conda environment holds the dependencies. Snakemake finds an installed package by itself.
if IN_CHECKOUT and DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method:
    shell.prefix(f"set -euo pipefail; export PYTHONPATH={shlex.quote(str(PACKAGE.parent))}; ")


onstart:
    with plain_errors():
        if workflow.local_exec:
            choose_device(CONFIG.fit.device)
        RUN.start()


onsuccess:
    RUN.end(finished=True)
    start = RESULTS / "summary.html"
    logger.info(f"Done. Open {start if start.exists() else RESULTS}")


onerror:
    RUN.end(finished=False)
