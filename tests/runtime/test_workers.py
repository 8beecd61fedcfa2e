import os
import signal
from multiprocessing.connection import Connection

import pytest

from gitvec import GitvecError
from gitvec.runtime import limits
from gitvec.runtime.workers import keeping_workers, map_batches, side_by_side, watched


def fragile(batch):
    results = []
    for item in watched(batch):
        if item in (13, 14, 77):
            os.kill(os.getpid(), signal.SIGKILL)
        while item == 40:
            pass
        results.append(item * 2)
    return results


def dying_while_sending(batch):
    if batch[0] == 1:
        send = Connection._send
        Connection._send = lambda self, data: (send(self, data[:20]), os._exit(1))
    return ["result" * 10 for _ in batch]


def test_a_death_in_the_middle_of_a_result_does_not_hang_the_run():
    results = map_batches(dying_while_sending, range(3), crashed=lambda item: None, batch_size=1, jobs=2)
    assert [result is None for result in results] == [False, True, False]


def refusing(batch):
    raise GitvecError("no")


@pytest.mark.parametrize("jobs", [1, 3])
def test_a_crash_or_a_hang_costs_one_item(jobs, monkeypatch):
    monkeypatch.setattr(limits, "ITEM_CPU_SECONDS", 0.2)
    results = list(map_batches(fragile, range(100), crashed=lambda item: None, batch_size=8, jobs=jobs))
    assert results == [None if item in (13, 14, 40, 77) else item * 2 for item in range(100)]


def doubled_where(items):
    return os.getpid(), list(map_batches(fragile, items, crashed=lambda item: None, batch_size=100, jobs=2))


def test_side_by_side_what_is_large_or_crashes_is_run_again_here():
    asked, steps = [[1], [2, 13], range(100, 700), [], [3], [4]], []
    options = {"may_repeat": lambda items: items != [4], "progress": lambda done, _: steps.append(done)}
    processes, results = zip(*side_by_side(doubled_where, asked, jobs=2, **options), strict=True)
    assert results == ([2], [4, None], [*range(200, 1400, 2)], [], [6], [8])
    assert [process == os.getpid() for process in processes] == [False, True, True, False, False, True]
    assert steps == sorted(steps) and steps[-1] == len(asked)


def test_an_error_is_not_mistaken_for_a_crash():
    with pytest.raises(GitvecError, match="no"):
        list(map_batches(refusing, [1], crashed=lambda item: None, batch_size=1))


def count_down(batch):
    """Each level starts workers for the next."""
    below = map_batches(count_down, [level - 1 for level in batch if level], crashed=str, batch_size=1, jobs=1)
    return [1 + sum(below)]


def test_workers_nest_to_any_depth():
    assert count_down([3]) == [4]


def process_ids(batch):
    return [os.getpid() for _ in batch]


def test_kept_workers_serve_again_unless_more_are_needed():
    def used(count):
        return set(map_batches(process_ids, range(count), crashed=str, batch_size=1, jobs=2))

    def nested():
        with keeping_workers() as inner:
            return inner.run(used, 1)

    with keeping_workers() as context:
        first = context.run(used, 1)
        assert context.run(nested) == first == context.run(used, 1)
        assert first.isdisjoint(context.run(used, 4))
