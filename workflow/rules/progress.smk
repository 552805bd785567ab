# Snakemake counts the finished jobs. This adds the time left, for a run on one machine.
import time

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
                self.started.setdefault(job.jobid, (job_kind(job), now))
        elif event == LogEvent.JOB_FINISHED and record.job_id in self.started:
            kind, began = self.started[record.job_id]
            self.time_left.add(kind, now - began)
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
        unfinished = [(job_kind(job), now - self.started[job.jobid][1]) for job in running]
        unfinished += [(job_kind(job), 0) for job in waiting if not job.rule.norun]
        if left := self.time_left.seconds(unfinished, workflow.cores):
            line = f"Roughly {in_words(left)} left, after {in_words(now - self.began)}."
            logger.info(line, extra={"quietness": Quietness.PROGRESS})


def job_kind(job):
    """Only the jobs that would go to a cluster ask for time."""
    if job.is_group():  # piped jobs, in a Snakefile that loads this one
        return Kind("group", None, light=False)
    light = "runtime" not in job.rule.resources
    return Kind(job.rule.name, job.wildcards_dict.get("model"), light)


def show_time_left():
    """On a cluster it would depend on the queue."""
    if workflow.local_exec:
        logger.addFilter(TimeReport())
