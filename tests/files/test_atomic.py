import errno
import subprocess
import sys

import pytest

from mcstudio.files.atomic import WriteError, recover, replacing, write_text, write_together
from tests.toys import contents


def test_a_full_disk_leaves_the_earlier_file_whole_and_says_so(tmp_path):
    path = tmp_path / "result.csv"
    path.write_text("earlier")
    with (
        pytest.raises(WriteError, match=r"No space left.*earlier file is unchanged"),
        replacing(path) as file,
    ):
        file.write(b"half of the new")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [(found.name, found.read_text()) for found in tmp_path.iterdir()] == [("result.csv", "earlier")]


def test_a_link_and_the_permissions_survive_a_rewrite(tmp_path):
    target, link = tmp_path / "study.toml", tmp_path / "link.toml"
    target.write_text("old")
    target.chmod(0o600)
    link.symlink_to(target)
    write_text(link, "new")
    assert link.is_symlink()
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("new", 0o600)


BEFORE = {"a.csv": b"old a", "b.csv": b"old b", "gone.csv": b"old", "mine.txt": b"mine"}
AFTER = {"a.csv": b"new a", "b.csv": b"new b", "c.csv": b"new c", "mine.txt": b"mine"}
#: Changes the folder, and dies at a rename without any cleaning up.
KILLED = """
import itertools, os, pathlib, sys
from mcstudio.files.atomic import write_together
renames, replace = itertools.count(), os.replace
os.replace = lambda *paths: os._exit(9) if next(renames) == int(sys.argv[2]) else replace(*paths)
write_together(pathlib.Path(sys.argv[1]), {f"{n}.csv": f"new {n}".encode() for n in "abc"}, ["gone.csv"])
"""


@pytest.fixture
def folder(tmp_path):
    for name, content in BEFORE.items():
        (tmp_path / name).write_bytes(content)
    return tmp_path


@pytest.mark.parametrize("renames", range(7))
def test_a_change_that_is_killed_at_any_step_is_undone_by_the_next_to_come(folder, renames):
    status = subprocess.run([sys.executable, "-c", KILLED, folder, str(renames)], check=False).returncode
    recover(folder)
    assert (status, contents(folder)) == ((9, BEFORE) if renames < 6 else (0, AFTER))


@pytest.mark.parametrize("name", ["a.csv", "b.csv", "c.csv", "gone.csv"])
def test_a_file_that_another_program_holds_leaves_all_as_they_were(folder, name, hold_open):
    hold_open(folder / name)
    with pytest.raises(WriteError, match=name):
        write_together(folder, {name: AFTER[name] for name in ("a.csv", "b.csv", "c.csv")}, ["gone.csv"])
    assert contents(folder) == BEFORE


def test_a_folder_is_never_replaced_by_a_file(folder):
    (folder / "c.csv").mkdir()
    with pytest.raises(WriteError, match="folder"):
        write_together(folder, AFTER)
    assert (folder / "c.csv").is_dir()


def test_a_write_under_way_is_not_taken_for_an_abandoned_one(tmp_path):
    with replacing(tmp_path / "slow.csv") as file:
        write_text(tmp_path / "quick.csv", "quick")
        file.write(b"slow")
    assert contents(tmp_path) == {"quick.csv": b"quick", "slow.csv": b"slow"}
