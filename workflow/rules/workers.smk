# Jobs take turns in a few Python processes, instead of each starting its own.
import atexit

from snakemake.script import PythonScript

from evidence_learning.runtime.workers import Workers

WORKERS = Workers()
atexit.register(WORKERS.close)


def run_in_worker(script, fname, edit=False, run_alone=PythonScript.execute_script):
    """Replaces Snakemake's shell command, which also fails if Python's path has a space."""
    # A Snakefile that loads this one has scripts of its own, and may give ours another Python.
    ours = script.is_local and Path(script.local_path).parent == WORKFLOW / "scripts"
    elsewhere = script.conda_env or script.container_img or script.env_modules or script.shadow_dir
    if not ours or elsewhere or script.bench_record:
        return run_alone(script, fname, edit)
    WORKERS.run(fname, script.resources.tmpdir, gpu=bool(script.resources.get("gpu")))


PythonScript.execute_script = run_in_worker


def plan_for_this_machine(plan=workflow._build_dag):
    """Only now is it known whether the jobs are to run here or on a cluster."""
    if workflow.local_exec and workflow.scheduling_settings:  # `--summary` and `--dag` have none
        # The limit spares a cluster's queue. It also has Snakemake go over all waiting jobs once a
        # second for each job that has ever ended, which soon takes a whole core.
        workflow.scheduling_settings.max_jobs_per_timespan = None
        # Each job sizes its batches by the card's free memory, so they take turns on it.
        if CONFIG.fit.device != "cpu" and "gpu" not in workflow.global_resources:
            workflow.register_resource("gpu", 1)
    plan()


if workflow.is_main_process:
    workflow._build_dag = plan_for_this_machine
