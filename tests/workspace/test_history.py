import numpy as np

from mcstudio.core.tables import Matrix
from mcstudio.workspace import history
from mcstudio.workspace.history import History


def test_a_gesture_is_one_step_and_none_if_it_ends_where_it_began():
    steps, drag, typing = History({"x": 0}), object(), object()
    for value, gesture in ((1, drag), (2, drag), (3, None), (4, typing), (3, typing)):
        steps.record({"x": value}, gesture)
    assert [steps.undo()["x"] for _ in range(2)] == [2, 0]
    assert not steps.can_undo
    assert steps.redo() == {"x": 2}
    steps.record({"x": 9}, drag)
    assert not steps.can_redo
    assert steps.undo() == {"x": 2}


def test_only_tables_that_were_replaced_count_against_the_memory(monkeypatch):
    monkeypatch.setattr(history, "MOST_BYTES", 2000)
    tables = [Matrix(np.zeros((10, 10))) for _ in range(5)]
    steps = History({"form": {"table": tables[0], "x": 0}})
    for value in range(1, 50):
        steps.record({"form": {"table": tables[0], "x": value}})
    while steps.can_undo:
        steps.undo()
    assert steps.present == {"form": {"table": tables[0], "x": 0}}
    for table in tables[1:]:
        steps.record({"form": {"table": table, "x": 0}})
    assert [steps.undo()["form"]["table"] for _ in range(3)] == [tables[3], tables[2], tables[2]]
