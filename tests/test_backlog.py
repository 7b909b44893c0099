"""How work is cut into tasks, and repeated after the death of a worker.

No cluster may run beside these tests: Dask's threads draw from `random`, which Hypothesis refuses.
"""

import math
import pickle
import time
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nnsweep.engine import attempts, tasks
from nnsweep.engine.attempts import Attempt, UnrecoverableError
from nnsweep.engine.backlog import Backlog, rest_of
from nnsweep.engine.code.opened import Opened
from nnsweep.engine.outbox import Failure, Outbox
from nnsweep.engine.tasks import Batch


@pytest.mark.parametrize(
    ("times", "points", "pieces"),
    [
        ([100], 10, 1),  # the others may take no time
        ([100, 0.1, 0.1], 200, 1),  # one training, and many quick cues
        ([100, 100], 10, 8),
        ([11, 1, 1], 103, 9),
        ([0.001] * 1000, 1500, 1),
    ],
)
def test_a_replica_is_cut_only_where_that_pays(times, points, pieces):
    assert tasks._pieces(times, points) == pieces


def test_a_long_task_sends_its_last_result_before_a_next_task_can_hold_the_gil():
    def measure(*_):
        time.sleep(0.01)
        return {"x": 1}

    sent = []
    outbox = Outbox(lambda message: not sent.append(message), Opened(), math.nan)
    request = tasks.TaskRequest(1, [batch_of("p", 1, 1)], 1e-3, frozenset(), "", 1e-3, 0, None)
    tasks._run_batches(request, measure, lambda _: (), outbox, bool)
    assert [len(pickle.loads(each).records) for each in (*sent, outbox.pickled())] == [1, 0]


def results_in(task):
    return [(key, n) for _, batch in task for n in batch.replicas.tolist() for key in batch.points]


def batch_of(name, points, replicas):
    return Batch(name, {f"{name}{k}": {"k": k} for k in range(points)}, np.arange(replicas))


@given(st.lists(st.tuples(st.integers(1, 6), st.integers(1, 4)), min_size=1, max_size=4), st.data())
def test_each_result_is_handed_out_until_it_is_tried_once(sizes, data):
    jobs = [batch_of(f"job{k}-", *size) for k, size in enumerate(sizes)]
    backlog, everything, done = Backlog(jobs), results_in(enumerate(jobs)), []
    while backlog:
        task = backlog.take(data.draw(st.floats(0.1, 30)))
        results = results_in(task)
        tried = left = data.draw(st.integers(1, len(results)))
        progress = []
        for _, batch in task:
            progress.append((count := min(left, batch.size), float(count)))
            left -= count
        backlog.advance(task, [], progress)
        done += results[:tried]
        rest = rest_of(task, tried)
        assert results_in(rest) == results[tried:]
        backlog.put_back(rest, data.draw(st.integers(1, len(rest[0][1].points))) if rest else 1)
        assert backlog.seconds_left == backlog.results_left == len(everything) - len(done)
    assert sorted(done) == sorted(everything)


def dies(attempt, after, job_seconds=math.nan, wall_time=3600):
    """Its worker dies so long after its last message."""
    heard = replace(attempt, heard_at=time.monotonic() - after, job_seconds=job_seconds)
    return heard.after_death(math.inf, wall_time)


@given(st.integers(1, 50), st.integers(1, 50_000), st.data())
def test_a_few_deaths_find_the_one_result_among_many(points, replicas, data):
    culprit = data.draw(st.integers(0, points * replicas - 1))
    attempt, before, deaths = Attempt([(0, batch_of("p", points, replicas))]), 0, 0
    while not isinstance(attempt, Failure):
        ahead = culprit - before
        reported = ahead - ahead % attempt.step if attempt.step else 0
        attempt.progress, before = [(reported, 0.0)], before + reported
        attempt, deaths = dies(attempt, after=0), deaths + 1
    assert (attempt.replica, attempt.point["k"]) == divmod(culprit, points)
    assert deaths <= 7


def test_a_result_that_met_the_end_of_an_old_job_gets_a_new_one():
    first = Attempt([(0, batch_of("p", 1, 1))], step=1)
    assert not dies(first, after=1000, job_seconds=1000).needs_new_job
    second = dies(first, after=1000, job_seconds=2600)
    assert second.needs_new_job
    with pytest.raises(UnrecoverableError, match=r"wall time of 1:00:00.* run for 0:59:30"):
        dies(second, after=3570, job_seconds=30)
    with pytest.raises(UnrecoverableError, match="wall time"):  # the jobs take long to set up
        dies(dies(second, after=1600, job_seconds=2000), after=1600, job_seconds=2000)


def test_workers_that_die_before_they_begin_blame_no_result_and_are_not_tried_for_ever():
    attempt = Attempt([(0, batch_of("p", 1, 1))], step=1)
    for _ in range(attempts.MAX_SILENT_DEATHS):
        attempt = dies(attempt, after=math.nan)
    with pytest.raises(UnrecoverableError, match="before they begin"):
        dies(attempt, after=math.nan)
