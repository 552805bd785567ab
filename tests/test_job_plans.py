"""How work is split into jobs, and how long they are expected to take."""

import pytest
from support import prepare, static_cohort

from evidence_learning.fitting.plan import job_ranges
from evidence_learning.fitting.settings import FitSettings
from evidence_learning.models.registry import build_model
from evidence_learning.runtime.time_left import Kind, TimeLeft, in_words

SLOW, QUICK = Kind("inner", "slow", light=False), Kind("inner", "quick", light=False)
DRAW = Kind("draw", None, light=True)


@pytest.mark.parametrize(
    ("people", "trials", "samples", "jobs"),
    [
        (24, 400, 4, ["1-24"]),
        (500, 100, 2, ["1-500"]),
        (186, 600, 20, ["1-62", "63-124", "125-186"]),
        (12, 50_000, 20, ["1-6", "7-12"]),
    ],
)
def test_jobs_are_sized_by_their_work_unless_the_user_sets_a_size(people, trials, samples, jobs):
    small = prepare(static_cohort([1] * samples, 1, 60), "lr")[0].dataset
    size = {"participants": [*map(str, range(people))], "trials": people * trials}
    model = build_model("lr", None, small.model_copy(update=size | {"most_trials": trials}), 0)
    assert job_ranges(model, "inner", FitSettings()) == jobs
    assert job_ranges(model, "inner", FitSettings(shard_size=5))[:2] == ["1-5", "6-10"]


def test_no_time_left_is_given_for_fits_until_one_has_ended():
    time_left = TimeLeft()
    for _ in range(9):
        time_left.add(DRAW, 2)
    assert time_left.seconds([(DRAW, 0)], cores=1) == 2
    assert time_left.seconds([(DRAW, 0), (SLOW, 0)], cores=1) is None


def test_the_time_left_follows_from_the_most_similar_finished_jobs():
    time_left = TimeLeft()
    for kind, seconds in [(SLOW, 90), (SLOW, 110), (QUICK, 10), (DRAW, 1)]:
        time_left.add(kind, seconds)
    assert time_left.seconds([(SLOW, 0)], cores=1) is None
    time_left.add(DRAW, 3)

    def alone(kind, so_far=0):
        return time_left.seconds([(kind, so_far)], cores=1)

    assert [alone(SLOW), alone(SLOW, 30), alone(SLOW, 200)] == [100, 70, 100]
    assert alone(QUICK._replace(rule="refit")) == 10
    assert alone(QUICK._replace(model="new")) == 70
    assert alone(QUICK._replace(model="new", work=0.1)) == pytest.approx(7)
    assert alone(DRAW._replace(rule="summary")) == 2
    # Cores share the jobs, but not a single long one.
    assert time_left.seconds([(QUICK, 0)] * 8, cores=4) == 20
    assert time_left.seconds([(SLOW, 0), (DRAW, 0)], cores=4) == 100


def test_times_are_given_roughly():
    assert list(map(in_words, [0.1, 42, 59, 200, 9000])) == [
        "5 s",
        "40 s",
        "1 min",
        "3 min",
        "2.5 h",
    ]
