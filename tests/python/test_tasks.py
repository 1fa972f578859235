"""Plans as tasks, on the host and on a GPU."""

import time
import weakref
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pytest

import ricci
from child_process import run
from gpu import DEVICE, simulation
from oracle import assert_holds, assert_same, mostly_zeros, random_array

A, B, C = random_array((5, 3)), random_array((3, 4)), random_array((5, 4))
# Its powers are permutations, so that they stay exact.
SHUFFLE = np.eye(60)[np.random.default_rng(0).permutation(60)]

ENDLESS = """
        x = np.lib.stride_tricks.as_strided(np.ones(2**18), (256, 2**16, 2**16), (8, 8, 16))
        task = ricci.plan("ijk,lkj->il", x, x).submit(x, x)
"""


@pytest.fixture(params=["cpu", DEVICE])
def device(request: pytest.FixtureRequest) -> ricci.Device:
    return ricci.Device(request.param)


@pytest.fixture
def held() -> Iterator[Any]:
    """The simulated GPU, whose steps wait until it is released."""
    simulation().simulated_hold_steps()
    yield simulation()
    simulation().simulated_release()


def test_a_task_gives_what_the_call_would(device: str) -> None:
    plan = ricci.plan("ij,jk", A, B, device=device)
    task = plan.submit(A, B)
    assert task.wait()
    assert (task.poll(), task.status, task.progress, task.device) == (True, "completed", 1, device)
    assert repr(task) == f"<ricci.Task on {device}: completed>"
    assert task.result() is task.out
    assert_same(task.result(), A @ B)
    assert_same(plan.submit(A.astype(">f4"), B.tolist(), c=C, beta=-1).result(), A @ B - C)
    assert plan.submit(A, B, order="F").result().flags.f_contiguous
    out = C.copy()
    assert plan.submit(A, B, out=out, alpha=2, beta=1).result() is out
    assert_same(out, 2 * A @ B + C)
    dot = ricci.plan("ij,ij", A, A, device=device).submit(A, A)
    assert_same(dot.result(), (A * A).sum())
    assert_same(dot.result(), (A * A).sum())
    moved = ricci.plan("ij->ji", A, device=device).submit(A).result()
    assert_same(moved, A.T)
    assert not np.shares_memory(moved, A)


def test_sparse_plans() -> None:
    values = mostly_zeros((5, 3))
    matrix = ricci.sparse.from_dense(values)
    dense = ricci.plan("ij,jk", matrix, B).submit(matrix, B)
    sparse = ricci.plan("ij,kj", matrix, matrix).submit(matrix, matrix)
    handle = ricci.plan("ij,jk", matrix, B).submit(matrix, ricci.AnyTensor(B))
    del matrix
    assert_same(dense.result(), values @ B)
    assert_same(handle.out.numpy(), values @ B)
    assert sparse.out is None
    assert_holds(sparse.result(), values @ values.T)


@pytest.mark.parametrize("make", [np.array, ricci.AnyTensor])
def test_tasks_on_one_tensor_run_in_order(device: str, make: Any) -> None:
    start = random_array((60, 60))
    x, y, shuffle = make(start), make(start), make(SHUFFLE)
    here = ricci.plan("ij,jk", start, start, device=device)
    on_host = ricci.plan("ij,jk", start, start, device="cpu")
    copies = []
    for _ in range(10):
        here.submit(shuffle, x, out=y)
        copies.append(on_host.submit(shuffle, y))
        here.submit(shuffle, y, out=x)
    ricci.wait_all()
    for i, task in enumerate(copies):
        assert_same(np.asarray(task.result()), np.linalg.matrix_power(SHUFFLE, 2 * i + 2) @ start)


def test_times_and_statistics(device: ricci.Device) -> None:
    x = random_array((200, 200))
    plan = ricci.plan("ij,jk", x, x, device=device)
    ricci.reset_statistics()
    tasks = [plan.submit(x, x.copy()) for _ in range(3)]
    ricci.wait_all(iter(tasks))
    times, statistics = tasks[0].times, device.statistics()
    assert 0 < times.matmul <= times.compute <= times.total
    assert (times.transfer_in > 0, times.transfer_out > 0) == (device != "cpu",) * 2
    assert statistics[:5] == (3, 3, 0, 3 * plan.flops, 3 * plan.bytes_moved)
    assert statistics.seconds == pytest.approx(sum(task.times.total for task in tasks))


def test_refusals_come_at_submission() -> None:
    plan, out = ricci.plan("ij,jk", A, B), C.copy()
    refusals: list[tuple[dict[str, Any], type[Exception], str]] = [
        ({"out": out.T}, ricci.Error, "shape|extent"),
        ({"out": out, "alpha": 1j}, TypeError, "alpha"),
        ({"out": out.astype(">f8")}, TypeError, "byte order"),
        ({"beta": 1}, ricci.Error, "beta"),
        ({"after": [None]}, TypeError, "after must be a Task"),
        ({"progress": True}, TypeError, "unexpected keyword"),
    ]
    for keywords, error, words in refusals:
        with pytest.raises(error, match=words):
            plan.submit(A, B, **keywords)
    assert_same(out, C)
    with pytest.raises(ricci.Error, match="timeout"):
        plan.submit(A, B).wait(-1)


def test_many_threads_submit_and_wait(device: str) -> None:
    plan = ricci.plan("ij,jk", A, B, device=device)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda i: plan.submit(i * A, B).result(), range(40)))
    assert_same(np.stack(results), np.arange(40)[:, None, None] * (A @ B))


@pytest.mark.simulated
def test_timeouts_and_overlap(held: Any) -> None:
    on_gpu, on_host = (ricci.plan("ij,jk", A, B, device=device) for device in (DEVICE, "cpu"))
    out = np.zeros((2, 5, 4))
    slow = on_gpu.submit(A, B, out=out[0])
    later = on_host.submit(A, B, after=slow)
    adding = on_host.submit(A, B, c=out[0, ::-1], beta=1)
    assert_same(on_host.submit(A, B, out=out[1]).result(), A @ B)
    assert not slow.wait(0.02)
    assert not slow.poll()
    assert (later.status, adding.status, slow.times.total) == ("scheduled", "scheduled", 0)
    with pytest.raises(TimeoutError):
        slow.result(timeout=0)
    held.simulated_release()
    assert_same(adding.result(), A @ B + (A @ B)[::-1])
    assert later.wait(timeout=60)


@pytest.mark.simulated
def test_a_task_keeps_its_arrays_and_then_lets_go(held: Any) -> None:
    a, out = A.copy(), np.zeros((5, 4))
    watcher = weakref.ref(a)
    ricci.plan("ij,jk", A, B, device=DEVICE).submit(a, B, out=out)
    del a
    assert watcher() is not None
    held.simulated_release()
    # Nobody waits for it, and Ricci is not called again.
    deadline = time.monotonic() + 60
    while watcher() is not None and time.monotonic() < deadline:
        time.sleep(0.001)
    assert watcher() is None
    assert_same(out, A @ B)


@pytest.mark.simulated
@pytest.mark.parametrize("make", [np.array, ricci.AnyTensor])
def test_an_error_reaches_the_waiter_and_the_dependants(make: Any) -> None:
    on_gpu, on_host = (ricci.plan("ij,jk", A, B, device=device) for device in (DEVICE, "cpu"))
    out = make(C)
    ricci.reset_statistics()
    simulation().simulated_fail_step()
    failed = on_gpu.submit(A, B, out=out)
    dependants = [on_host.submit(A, B, c=out, beta=1), on_host.submit(A, B, after=[failed])]
    apart = on_host.submit(A, B)
    with pytest.raises(ricci.Error, match="simulated device failed"):
        ricci.wait_all()
    for task in (failed, *dependants):
        assert task.status == "failed"
        with pytest.raises(ricci.Error, match="simulated device failed"):
            task.result()
    assert_same(apart.result(), A @ B)
    assert ricci.Device(DEVICE).statistics().tasks_failed == 1
    assert_same(np.asarray(on_gpu.submit(A, B, out=out).result()), A @ B)


@pytest.mark.simulated
@pytest.mark.parametrize("make", [np.array, ricci.AnyTensor])
def test_an_error_spares_the_tasks_that_only_overwrite(make: Any) -> None:
    on_gpu, on_host = (ricci.plan("ij,jk", A, B, device=device) for device in (DEVICE, "cpu"))
    read, written = make(C), make(C)
    simulation().simulated_fail_step()
    failed = on_gpu.submit(A, B, c=read, beta=1, out=written)
    for out in (read, written):
        assert_same(np.asarray(on_host.submit(A, B, out=out).result()), A @ B)
    with pytest.raises(ricci.Error, match="simulated device failed"):
        failed.wait()


def test_ctrl_c_ends_a_wait_and_cancel_the_task() -> None:
    program = f"""{ENDLESS}
        for wait in (task.wait, lambda: task.result(1000), ricci.wait_all):
            threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
            try:
                wait()
            except KeyboardInterrupt:
                print(task.poll())
        task.cancel()
        try:
            task.wait()
        except ricci.Error as error:
            print(task.status, error)
    """
    *polls, last = run(program).splitlines()
    assert polls == ["False"] * 3
    assert last.startswith("failed")
    assert "interrupted" in last


def test_the_interpreter_exits_with_tasks_under_way() -> None:
    program = f"""{ENDLESS}
        small = ricci.plan("ij,jk", (50, 50), (50, 50), device="{DEVICE}")
        kept = ricci.AnyTensor.wrap(np.ones((50, 50)))
        for _ in range(50):
            small.submit(np.ones((50, 50)), kept)
        loan = ricci.AnyTensor(np.ones(3), "{DEVICE}").__dlpack__()
        def wait():
            try:
                task.wait()
            except ricci.Error:
                pass
        threading.Thread(target=wait, daemon=True).start()
        print("leaving")
    """
    assert run(program) == "leaving"
