"""The thread count. Unlike the native functions, these can be pickled and sent to a worker."""

from ricci import _native


def set_num_threads(count: int) -> None:
    """Set the thread count of later calls, for the whole process.

    0 restores the default, which follows OMP_NUM_THREADS and the CPU affinity.
    """
    _native.set_num_threads(count)


def get_num_threads() -> int:
    """Give the most threads that a call uses."""
    return _native.get_num_threads()
