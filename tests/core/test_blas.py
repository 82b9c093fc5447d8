from concurrent.futures import ThreadPoolExecutor

import scipy.linalg  # noqa: F401
from threadpoolctl import threadpool_info, threadpool_limits

from mcstudio.core.blas import one_blas_thread


def thread_counts():
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


def counts_in_a_run():
    with one_blas_thread:
        return thread_counts()


def test_a_run_on_another_thread_than_the_last_is_held_to_one_too():
    with threadpool_limits(2, "blas"), ThreadPoolExecutor(1) as pool:
        before = thread_counts()
        assert counts_in_a_run() == {1}
        assert pool.submit(counts_in_a_run).result() == {1}
        assert thread_counts() == before
