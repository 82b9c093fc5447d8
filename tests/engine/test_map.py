import threading

import pytest

from mcstudio.api import Stream
from mcstudio.core.errors import Cancelled
from mcstudio.engine.workers import Threads


def test_items_run_side_by_side_and_come_back_in_order():
    workers, meeting = Threads(3), threading.Barrier(3, timeout=30)

    def square(item):
        meeting.wait()
        return item**2

    assert Stream({}, 1, mapper=workers.map).child(2).map(square, range(6)) == [0, 1, 4, 9, 16, 25]
    workers.end_run()


def test_a_stop_is_seen_between_items():
    cancelled, seen = threading.Event(), []

    def work(item):
        seen.append(item)
        cancelled.set()

    with pytest.raises(Cancelled):
        Stream({}, 1, cancelled=cancelled).map(work, range(5))
    assert seen == [0]
