import threading

import pytest

from mcstudio.core.tasks import Task, TaskGroup


def test_a_task_gives_progress_and_hears_of_cancellation():
    def work(progress, cancelled):
        progress(0.5)
        return cancelled.wait(60)

    task = Task(work, monitored=True).start()
    assert not task.wait(0.01)
    task.cancelled.set()
    assert (task.result(), task.progress) == (True, 0.5)


def test_a_task_raises_what_its_work_raised():
    with pytest.raises(SystemExit):
        Task(exit).start().result()


def test_a_replaced_task_s_late_result_never_lands():
    landed, release = [], threading.Event()
    group = TaskGroup(bool)
    late = group.start("key", lambda: release.wait(60) and "late", landed.append, landed.append)
    new = group.start("key", lambda: "new", landed.append, landed.append)
    release.set()
    assert late.wait(60) and new.wait(60) and late.cancelled.is_set()
    assert landed == []
    group.collect()
    assert (landed, group.is_busy()) == (["new"], False)
