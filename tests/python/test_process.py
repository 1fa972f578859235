"""Threads, signals, forks and exits. What could hang or crash runs in a process of its own."""

import inspect
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import ricci
from child_process import run
from oracle import Array, assert_same, random_array


def test_thread_count() -> None:
    default = ricci.get_num_threads()
    ricci.set_num_threads(default + 1)
    assert ricci.get_num_threads() == default + 1
    with pytest.raises(ricci.Error):
        ricci.set_num_threads(-1)
    ricci.set_num_threads(0)
    assert ricci.get_num_threads() == default
    assert run("print(ricci.get_num_threads())", OMP_NUM_THREADS="3") == "3"


@pytest.mark.parametrize("operands", [2, 8])
def test_a_call_may_have_its_own_thread_count(operands: int) -> None:
    program = f"""
        x = np.ones((600, 600))
        pattern = ",".join("abcdefghi"[i : i + 2] for i in range({operands}))
        ricci.set_num_threads(2)
        before = len(os.listdir("/proc/self/task"))
        for threads in (1, None, 3):
            ricci.einsum(pattern, *[x] * {operands}, threads=threads)
            print(len(os.listdir("/proc/self/task")) - before)
    """
    assert run(program, OMP_DYNAMIC="false").split() == ["0", "1", "2"]


def test_no_more_threads_are_started_than_there_are_cores() -> None:
    program = """
        import hashlib
        x = np.random.default_rng(0).normal(size=(600, 600))
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        before = len(os.listdir("/proc/self/task"))
        product = ricci.einsum("ij,jk->ik", x, x, threads=4)
        print(len(os.listdir("/proc/self/task")) - before, hashlib.sha256(product).hexdigest())
    """
    started, bits = run(program).split()
    assert started == "0"
    assert run(program, OMP_DYNAMIC="false").split() == ["3", bits]


def test_every_public_name_can_be_sent_to_a_worker() -> None:
    public = [
        member
        for module in (ricci, ricci.linalg, ricci.sparse)
        for name in module.__all__
        if not inspect.ismodule(member := getattr(module, name))
    ]
    assert pickle.loads(pickle.dumps(public)) == public


def test_many_threads_share_a_plan_and_the_cache() -> None:
    ricci.set_num_threads(2)
    plan = ricci.plan("ij,jk", (90, 80), (80, 70))

    def work(seed: int) -> None:
        a, b = random_array((90, 80), seed=seed), random_array((80, 70), seed=seed)
        expected = np.einsum("ij,jk", a, b)
        assert_same(plan(a, b), expected)
        assert_same(ricci.einsum("ij,jk", a[:seed], b), expected[:seed])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(40)))


def test_the_same_call_gives_the_same_bits_at_any_address() -> None:
    ricci.set_num_threads(3)
    values = np.random.default_rng(0).standard_normal(300_000)

    def shifted(offset: int) -> Array:
        x = np.empty(values.size + offset)[offset:]
        x[...] = values
        return x

    assert len({ricci.einsum("i,i", x, x).tobytes() for x in map(shifted, range(8))}) == 1


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_ends_a_long_call(threads: int) -> None:
    # The timer's thread can send the signal only if the call has released the GIL.
    program = f"""
        ricci.set_num_threads({threads})
        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
            endless()
        except KeyboardInterrupt:
            print(ricci.einsum("ij,ij", *np.ones((2, 500, 500))))
    """
    assert run(program) == "250000.0"


@pytest.mark.parametrize(
    "call",
    [
        "ricci.find_path(terms, [], [2] * 300, seconds=1000)",
        "ricci.plan(*interleaved, seconds=1000, memory_limit=2**30)",
        "ricci.linalg.cg(lambda x: ricci.einsum('i,i->i', scale, x), scale, tolerance=0, "
        "max_iterations=10**12)",
    ],
)
def test_ctrl_c_ends_a_search_or_an_iteration(call: str) -> None:
    program = f"""
        terms = np.random.default_rng(0).permutation(600).reshape(200, 3) % 300
        interleaved = [x for term in terms.tolist() for x in ((2, 2, 2), term)]
        scale = np.geomspace(1, 1e12, 10**6)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
            {call}
        except KeyboardInterrupt:
            print("interrupted")
    """
    assert run(program) == "interrupted"


def test_a_signal_handler_may_call_ricci_and_raise() -> None:
    program = """
        def handler(*_):
            raise TimeoutError(ricci.einsum("ij,jk->", *np.ones((2, 200, 200))))
        signal.signal(signal.SIGALRM, handler)
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.3)
            endless()
        except TimeoutError as error:
            print(error)
    """
    assert run(program) == "8000000.0"


def test_exit_while_daemon_threads_compute() -> None:
    program = """
        def busy():
            x = np.ones((100, 100))
            while True:
                ricci.einsum("ij,jk", x, x)
        for target in (busy, busy, endless):
            threading.Thread(target=target, daemon=True).start()
        time.sleep(0.2)
        print("done")
    """
    assert run(program) == "done"


def test_fork_after_threads() -> None:
    program = """
        ricci.set_num_threads(2)
        x = np.ones((300, 300))
        def right():
            return (ricci.einsum("ij,jk", x, x) == 300).all()
        before = right()
        if (child := os.fork()) == 0:
            signal.alarm(60)
            os._exit(0 if right() else 1)
        print(before, os.waitpid(child, 0)[1], right())
    """
    assert run(program) == "True 0 True"


def test_an_instruction_set_can_be_forced() -> None:
    program = """
        x = np.arange(90.0 * 70).reshape(90, 70) % 7
        try:
            print((ricci.einsum("ij,kj", x, x) == x @ x.T).all())
        except ricci.Error as error:
            print(error)
    """
    assert run(program, RICCI_ISA="fallback") == "True"
    assert "RICCI_ISA" in run(program, RICCI_ISA="abacus")


def test_no_host_is_imported() -> None:
    program = """
        ricci.einsum("i,i", [1, 2], [3, 4])
        print({"torch", "jax", "cupy", "ml_dtypes", "scipy"} & set(sys.modules))
    """
    assert run(program) == "set()"


def test_lapack_is_loaded_by_the_first_decomposition() -> None:
    program = """
        def loaded():
            with open("/proc/self/maps") as maps:
                return "ricci-lapack" in maps.read()
        ricci.linalg.solve(ricci.sparse.identity(3), np.ones(3))
        before = loaded()
        ricci.qr("a b -> a k, k b", np.eye(3))
        print(before, loaded(), "scipy" in sys.modules)
    """
    assert run(program) == "False True False"


def test_exit_with_wrapped_matrices_alive() -> None:
    program = """
        import scipy.sparse
        a = ricci.sparse.from_scipy(scipy.sparse.eye_array(3, format="csr"))
        held = a.values, ricci.linalg.jacobi(a), ricci.plan("ij,j", a, (3,))
        print(a.nnz)
    """
    assert run(program) == "3"


def test_bfloat16_without_ml_dtypes() -> None:
    program = """
        sys.modules["ml_dtypes"] = None
        try:
            ricci.einsum("i->", np.ones(3, np.int8), dtype="bfloat16")
        except TypeError as error:
            print(error)
    """
    assert "needs the package ml_dtypes" in run(program)
