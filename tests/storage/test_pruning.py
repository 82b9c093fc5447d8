import shutil

import pytest

from benchmarks.stored_runs import fill
from mcstudio.storage import store
from mcstudio.storage.output_folder import lock_folder
from mcstudio.storage.pruning import Reason, Rule, candidates, prune


@pytest.fixture
def folders():
    return fill(6)


def going(rule, *spare, runs=None):
    return [run.folder for run in prune(runs or candidates(), rule, *spare).going][::-1]


def test_each_rule_takes_the_oldest(folders):
    sizes = [sum(path.stat().st_size for path in folder.iterdir()) for folder in folders]
    assert [(run.folder, run.size) for run in store.listing()] == list(zip(folders, sizes, strict=True))
    assert going(Rule("days", 2.5 / 24)) == folders[3:]
    assert going(Rule("runs", 2)) == folders[2:]
    assert going(Rule("bytes", sum(sizes[:4]))) == folders[4:]
    assert going(Rule("bytes", sum(sizes[:4]) - 1)) == folders[3:]


def test_it_spares_what_is_in_use_unreadable_or_the_users_own(folders):
    opened, locked, annotated, edited, damaged, plain = folders
    (annotated / "notes.txt").write_text("Keep this one.")
    (edited / "study.toml").write_text((edited / "study.toml").read_text().replace("0.1", "0.3"))
    (damaged / "checkpoint.zip").write_text("?")
    (plain / ".DS_Store").write_text("")
    (plain / "mcstudio.lock").write_text("")  # Its holder has died.
    with lock_folder(locked):
        runs = candidates([opened])
    assert going(Rule("runs", 0), runs=runs) == [plain]
    assert sorted(reason.name for reason in prune(runs, Rule("runs", 0)).spared) == [
        "IN_USE", "IN_USE", "OWN_FILES", "OWN_FILES", "UNFINISHED",
    ]  # fmt: skip
    assert set(going(Rule("runs", 0), [Reason.IN_USE], runs=runs)) == set(folders[2:])


def test_a_list_reads_only_the_checkpoints_that_have_changed(folders, monkeypatch):
    before, read, summary_of = store.stored_runs(), [], store.summary_of
    monkeypatch.setattr(store, "summary_of", lambda folder: read.append(folder) or summary_of(folder))
    shutil.copy(folders[0] / "checkpoint.zip", folders[5])
    assert store.stored_runs() == {**before, folders[5]: before[folders[0]]}
    assert read == [folders[5]]
