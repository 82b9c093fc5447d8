import numpy as np
import pytest

from mcstudio.toolkit.disk_cache import cached_on_disk

TABLE = np.arange(1000)


def test_a_table_is_made_once():
    cached_on_disk("table", lambda: TABLE)
    assert np.array_equal(cached_on_disk("table", lambda: pytest.fail("made again")), TABLE)


@pytest.mark.parametrize(
    "damaged", [lambda data: b"", lambda data: data[:4000], lambda data: data[:4000] + b"?" + data[4001:]]
)
def test_a_damaged_file_is_made_again(home, damaged):
    cached_on_disk("table", lambda: TABLE)
    (path,) = (home / "cache").iterdir()
    path.write_bytes(damaged(path.read_bytes()))
    assert np.array_equal(cached_on_disk("table", lambda: -TABLE), -TABLE)
    assert np.array_equal(cached_on_disk("table", lambda: pytest.fail("not mended")), -TABLE)


def test_a_folder_that_cannot_be_written_is_only_a_miss(home):
    (home / "cache").write_text("a file is in the way")
    assert cached_on_disk("table", lambda: TABLE) is TABLE
