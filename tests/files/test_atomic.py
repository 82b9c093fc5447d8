import errno

import pytest

from mcstudio.files.atomic import WriteError, replacing, write_text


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
