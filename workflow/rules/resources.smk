# What jobs ask of a cluster. A run on one machine ignores all but the device and the GPU.
from functools import cache, partial

from evidence_learning.fitting.device import choose_device
from evidence_learning.fitting.plan import TRIAL_OVERHEAD, job_slices, participant_values
from evidence_learning.models.registry import model_type

# One core's seconds for each value of evidence in a job, at the slowest model or analysis.
FIT_SECONDS, ANALYSIS_SECONDS = 2e-4, 5e-5


def needs(size, seconds_per_value, gpu=False):
    """`size` gives the values that a job holds at once, and how many times it works on them."""
    cluster = CONFIG.cluster

    def memory(wildcards, input, attempt):
        return cluster.memory_mb(size(wildcards, input)[0], attempt)

    def runtime(wildcards, input, attempt):
        values, repeats = size(wildcards, input)
        return cluster.minutes(values * repeats * seconds_per_value, attempt)

    wanted = {
        "mem_mb": memory,
        "runtime": runtime,
        "slurm_account": cluster.account,
        "slurm_partition": (gpu and cluster.gpu_partition) or cluster.partition,
        "gpu": int(gpu),
    }
    return {name: value for name, value in wanted.items() if value}


def study_size(wildcards, input, stage=None):
    dataset = Dataset.load(input.dataset)
    people = dataset.participants
    if stage:
        people = people[job_slices(CONFIG.build(wildcards.model, dataset), stage, wildcards.job)[0]]
    return len(people) * participant_values(dataset), 1


def cohort_size(wildcards, input):
    people = int(wildcards.get("participants", CONFIG.recovery.participants))
    trials = int(wildcards.get("trials", CONFIG.recovery.trials))
    repeats = CONFIG.recovery.cohorts_per_job if wildcards.get("job") else 10
    return people * trials * (CONFIG.simulation.samples + TRIAL_OVERHEAD), repeats


def network_size(wildcards, input):
    return 0, 0


def fit_needs(stage=None):
    size, device = partial(study_size, stage=stage), CONFIG.fit.device
    # As a resource, the device is no reason to refit.
    wanted = needs(size, FIT_SECONDS, gpu=device == "cuda") | {"device": device}
    return wanted | {"gpu": gpu_if_present} if device == "auto" else wanted


@cache
def model_effort(model):
    return model_type(CONFIG.entry(model)).effort


def fit_priority(wildcards):
    """The slowest models go first, so that no core waits for one at the end."""
    return model_effort(wildcards.model)


def gpu_if_present(wildcards):
    """`auto` takes this machine's card, but asks a cluster for none."""
    return 1 if workflow.local_exec and choose_device("auto").type == "cuda" else None


FIT_ON_CPU_NEEDS = needs(study_size, FIT_SECONDS)
ANALYSIS_NEEDS = needs(study_size, ANALYSIS_SECONDS)
RECOVERY_NEEDS = needs(cohort_size, ANALYSIS_SECONDS)
NETWORK_NEEDS = needs(network_size, 0)
