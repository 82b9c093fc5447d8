import gc
import weakref

import numpy as np

from mcstudio.files import archive


def test_an_array_that_is_stored_twice_is_read_once():
    values = np.arange(5.0)
    first, second = archive.from_bytes(archive.to_bytes((values, values)))
    assert first is second
    assert np.array_equal(first, values)


def test_reading_leaves_nothing_for_the_collector():
    """The window collects on its own thread, so a thousand headers' cycles would stall it."""
    stored = archive.to_bytes({"title": "Trial", "seeds": [1, 2]})
    gc.collect()
    gc.disable()
    try:
        archive.from_bytes(stored)
        assert gc.collect() == 0
        array = weakref.ref(archive.from_bytes(archive.to_bytes(np.arange(5.0))))
        assert array() is None
    finally:
        gc.enable()
