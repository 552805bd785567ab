# Snakemake counts the finished jobs. This adds the time left, for a run on one machine.
import time
from collections import Counter

from snakemake.settings.enums import Quietness
from snakemake_interface_logger_plugins.common import LogEvent

from evidence_learning.runtime.time_left import Kind, TimeLeft, in_words


class TimeReport:
    """A filter of Snakemake's log, which is the only place where it tells of each job's end."""

    def __init__(self):
        self.time_left, self.began = TimeLeft(), time.monotonic()
        self.started = {}

    def filter(self, record):
        event, now = getattr(record, "event", None), time.monotonic()
        if event == LogEvent.JOB_STARTED:
            for job in workflow.scheduler.running:
                self.started.setdefault(job.jobid, (job, now))
        elif event == LogEvent.JOB_FINISHED and record.job_id in self.started:
            job, began = self.started[record.job_id]
            self.time_left.add(job_kind(job, stage_sizes()), now - began)
        elif event == LogEvent.PROGRESS:
            self.report(now)
        return True

    def report(self, now):
        running = workflow.scheduler.running
        waiting = [
            job for job in workflow.scheduler.remaining_jobs if job.jobid not in self.started
        ]
        # Most jobs are planned only once the data have been cleaned.
        if any(job.is_checkpoint for job in [*running, *waiting]):
            return
        sizes = stage_sizes()
        unfinished = [(job_kind(job, sizes), now - self.started[job.jobid][1]) for job in running]
        unfinished += [(job_kind(job, sizes), 0) for job in waiting if not job.rule.norun]
        if left := self.time_left.seconds(unfinished, workflow.cores):
            line = f"Roughly {in_words(left)} left, after {in_words(now - self.began)}."
            logger.info(line, extra={"quietness": Quietness.PROGRESS})


def stage_sizes():
    """How many jobs share the work of each rule and model."""
    return Counter((job.rule.name, job.wildcards_dict.get("model")) for job in workflow.dag.jobs)


def job_kind(job, sizes):
    """Only the jobs that would go to a cluster ask for time."""
    if job.is_group():  # piped jobs, in a Snakefile that loads this one
        return Kind("group", None, light=False)
    name, model = job.rule.name, job.wildcards_dict.get("model")
    light = "runtime" not in job.rule.resources
    work = model_effort(model) / max(sizes[name, model], 1) if model and not light else 1.0
    return Kind(name, model, light, work)


def show_time_left():
    """On a cluster it would depend on the queue."""
    if workflow.local_exec:
        logger.addFilter(TimeReport())
