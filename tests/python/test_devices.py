"""Devices, host arrays on a GPU, and `AnyTensor`."""

import gc
import pickle
import weakref
from typing import Any

import numpy as np
import pytest

import ricci
from child_process import run
from gpu import DEVICE
from oracle import assert_same, random_array

A, B, C = random_array((5, 3)), random_array((3, 4)), random_array((5, 4))
GPU = ricci.Device(DEVICE)


def test_devices_and_their_memory() -> None:
    found = ricci.devices()
    assert found[:2] == ["cpu", "cuda:0"]
    for device in found[:2]:
        assert device.model
        assert 0 < device.free_bytes <= device.total_bytes
    assert pickle.loads(pickle.dumps(ricci.Device("cuda"))).total_bytes == GPU.total_bytes
    with pytest.raises(ricci.Error, match=f"the last GPU is {found[-1]}"):
        ricci.Device("cuda:99").statistics()
    with pytest.raises(ricci.Error, match="device must be"):
        ricci.Device("gpu")


@pytest.mark.simulated
def test_a_tensor_takes_memory_until_it_goes() -> None:
    gc.collect()
    GPU.release_pooled_memory()
    free = GPU.free_bytes
    tensor = ricci.AnyTensor.zeros(2**17, device=GPU)
    assert GPU.free_bytes == free - 2**20
    with pytest.raises(ricci.Error, match="free"):
        ricci.AnyTensor.zeros(free, "uint8", GPU)
    del tensor
    GPU.synchronize()
    assert GPU.free_bytes == free


def test_without_a_plugin_all_else_works() -> None:
    program = """
        x = np.ones((2, 2))
        task = ricci.plan("ij,ij", x, x).submit(ricci.AnyTensor(x), x)
        print(ricci.devices(), task.result().numpy())
        for call in (
            lambda: ricci.einsum("ij,jk", x, x, device="cuda"),
            lambda: ricci.rearrange(x, "i j -> j i", device="cuda"),
            lambda: ricci.stack([x, x], device="cuda"),
            lambda: ricci.plan("ij,jk", x, x, device="cuda"),
            lambda: ricci.AnyTensor(x, "cuda"),
            lambda: ricci.Device("cuda").free_bytes,
        ):
            try:
                call()
            except ricci.Error as error:
                print(error)
    """
    first, *errors = run(program, RICCI_CUDA_PLUGIN="libricci-absent.so").splitlines()
    assert first == "['cpu'] 4.0"
    assert len(errors) == 6
    assert all("cuda:0 is not available" in x and "libricci-absent.so" in x for x in errors)


def test_only_a_gpu_loads_the_plugin() -> None:
    program = """
        def is_loaded():
            with open("/proc/self/maps") as maps:
                text = maps.read()
            return any(name in text for name in ("libricci-cuda", "simulated_plugin", "libcuda"))

        x = ricci.AnyTensor(np.ones(3))
        ricci.plan("i,i", x, x).submit(x, x).result().numpy()
        ricci.Device("cpu").statistics(), ricci.Device("cuda")
        print(is_loaded(), len(ricci.devices()) > 1, is_loaded())
    """
    assert run(program) == "False True True"


HOST_CALLS: dict[str, Any] = {
    "einsum": lambda **k: ricci.einsum("ij,jk,lk->li", A[::-1], B, C.astype(">f8"), **k),
    "scalar": lambda **k: ricci.einsum("ij,ij", A, A, **k),
    "out": lambda **k: ricci.einsum("ij,jk", A, B, out=C.T.copy().T, beta=2, **k),
    "contract": lambda **k: ricci.contract("i (a b), i c -> b c", C, A, a=2, **k),
    "map": lambda **k: ricci.map("i j, j -> j i", C, B[0], join="max", **k),
    "rearrange": lambda **k: ricci.rearrange(A, "i j -> (j i)", **k),
    "strings": lambda **k: ricci.rearrange(A.astype("S5"), "i j -> (j i)", **k),
    "list": lambda **k: ricci.rearrange([A, -A], "n i j -> j n i", **k),
    "nested": lambda **k: ricci.reduce(A.tolist(), "i j -> j", "min", **k),
    "reduce": lambda **k: ricci.reduce(C, "i (j 2) -> j", "sum", **k),
    "repeat": lambda **k: ricci.repeat(A, "i j -> j 2 i", **k),
    "einops": lambda **k: ricci.einops(C, "sum(i) (j max(p:2)) -> j", **k),
    "tensordot": lambda **k: ricci.tensordot(A, B, 1, **k),
    "norm": lambda **k: ricci.norm(A, 1, **k),
    "concatenate": lambda **k: ricci.concatenate([B, C], **k),
    "stack": lambda **k: ricci.stack([A, -A], -1, **k),
    "pad": lambda **k: ricci.pad(A, 2, "wrap", **k),
    "pack": lambda **k: ricci.pack([A, C], "i *", **k)[0],
    "plan": lambda **k: ricci.plan("ij,jk", A.shape, B.shape, **k)(A, B),
    "constants": lambda **k: ricci.plan("ij,jk,lk", A, B, C, constants=[1, 2], **k)(A),
}


@pytest.mark.parametrize("name", HOST_CALLS)
def test_host_arrays_go_to_a_gpu_only_if_it_is_named(name: str) -> None:
    ricci.reset_statistics()
    expected = HOST_CALLS[name]()
    assert GPU.statistics().bytes_in == 0
    assert_same(HOST_CALLS[name](device=GPU), expected)
    assert GPU.statistics().bytes_in > 0
    assert GPU.statistics().bytes_out > 0


def test_a_call_larger_than_its_limit_is_tiled() -> None:
    a, b = random_array((300, 200)), random_array((200, 250))
    assert_same(ricci.einsum("ij,jk->ki", a, b, device=GPU, memory_limit=2**18), (a @ b).T)


@pytest.mark.simulated
def test_several_gpus_share_a_call() -> None:
    a, b = random_array((300, 200)), random_array((200, 250))
    ricci.reset_statistics()
    gpus = ricci.devices()[1:]
    assert_same(ricci.einsum("ij,jk", a, b, device=gpus, memory_limit=2**18), a @ b)
    assert all(gpu.statistics().bytes_out > 0 for gpu in gpus)


@pytest.mark.parametrize("device", [[], ["cpu", "cuda"], ["cuda", "cuda:0"], 0])
def test_unfit_devices_are_refused(device: object) -> None:
    with pytest.raises(ricci.Error, match="einsum: device must be"):
        ricci.einsum("ij,jk", A, B, device=device)


def test_what_only_numpy_can_do_is_refused_on_a_gpu() -> None:
    with pytest.raises(ricci.Error, match="own methods"):
        ricci.reduce(A, "i j -> i", np.median, device=GPU)
    with pytest.raises(ricci.Error, match="own methods"):
        ricci.stack([np.ma.masked_less(A, 0)], device=GPU)
    assert_same(ricci.reduce(A, "i j -> i", np.median, device="cpu"), np.median(A, 1))


def test_an_axis_may_be_named_device() -> None:
    assert ricci.rearrange(C, "i (device j) -> device i j", device=2).shape == (2, 5, 2)


def test_a_handle_describes_itself() -> None:
    x = ricci.AnyTensor(A.T.astype(">i2"), GPU)
    assert (x.shape, x.ndim, x.size, x.dtype, x.device) == ((3, 5), 2, 15, np.int16, DEVICE)
    assert repr(x) == "<ricci.AnyTensor int16 (3, 5) on cuda:0>"
    assert_same(x.numpy(), A.T.astype(np.int16))
    assert_same(ricci.AnyTensor.zeros((2, 3), "complex64", GPU).numpy(), np.zeros((2, 3), "F"))
    assert_same(np.asarray(ricci.AnyTensor([1, 2]), np.float32), np.array([1, 2], np.float32))


def test_place_copy_and_discard() -> None:
    x = ricci.AnyTensor(A)
    x.place(GPU)
    assert (x.device, x.copies()) == (DEVICE, ["cpu", DEVICE])
    x.discard("cpu")
    assert_same(x.numpy(), A)
    assert x.copies() == [DEVICE]
    with pytest.raises(ricci.Error, match="only"):
        x.discard(GPU)
    clone = ricci.AnyTensor(x)
    x.submit_place("cpu", "move").wait()
    assert (x.copies(), clone.copies()) == (["cpu"], [DEVICE])
    x.discard()
    assert x.copies() == []
    with pytest.raises(ricci.Error, match="no values"):
        x.numpy()
    assert_same(ricci.map("i j -> i j", clone, out=x).numpy(), A)


@pytest.mark.parametrize(
    ("copies", "left"),
    [("keep", ["cpu", DEVICE]), ("move", [DEVICE]), ("temporary", ["cpu"]), ("drop", [])],
)
def test_copy_control(copies: Any, left: list[str]) -> None:
    a = ricci.AnyTensor(A)
    result = ricci.einsum("ij,jk", a.with_copies(copies), B, device=GPU)
    assert a.copies() == left
    assert_same(result.numpy(), A @ B)


def test_a_kept_copy_is_not_sent_again() -> None:
    a, b = ricci.AnyTensor(A), ricci.AnyTensor(B)
    ricci.reset_statistics()
    for _ in range(3):
        ricci.einsum("ij,jk", a, b, device=GPU).wait()
    assert GPU.statistics().bytes_in == A.nbytes + B.nbytes


def test_a_write_leaves_no_stale_copy() -> None:
    x = ricci.AnyTensor(C)
    x.place(GPU)
    ricci.einsum("ij,jk", A, B, out=x, beta=1, device="cpu")
    assert x.copies() == ["cpu"]
    ricci.einsum("ij,jk", A, B, out=x, beta=1, device=GPU)
    assert x.copies() == [DEVICE]
    assert_same(x.numpy(), C + 2 * A @ B)


def test_numpy_shares_memory_only_on_request() -> None:
    x = ricci.AnyTensor(A, GPU)
    np.asarray(x)[:] = 0
    x.numpy()[:] = 0
    shared = np.asarray(x, copy=False)
    assert_same(shared, A)
    shared *= 2
    assert_same(ricci.map("i j -> j i", x, device=GPU).numpy(), 2 * A.T)
    ricci.map("i j -> i j", A, scale=3, out=x, device=GPU)
    del x
    assert_same(shared, 3 * A)


def test_dlpack_export() -> None:
    x = ricci.AnyTensor(A)
    assert x.__dlpack_device__() == (1, 0)
    assert np.shares_memory(np.from_dlpack(x), np.from_dlpack(x))
    assert not np.shares_memory(np.from_dlpack(x), np.from_dlpack(x, copy=True))
    x.place(GPU, "move")
    assert x.__dlpack_device__() == (2, 0)
    assert_same(np.from_dlpack(x, device="cpu"), A)


def test_wrap_shares_and_holds_an_array() -> None:
    array = C.copy()
    x, watcher = ricci.AnyTensor.wrap(array), weakref.ref(array)
    ricci.einsum("ij,jk", A, B, out=x, beta=1, device=GPU)
    x.place("cpu")
    assert_same(array, C + A @ B)
    del array
    assert watcher() is not None
    del x
    ricci.wait_all()
    assert watcher() is None


def test_what_a_handle_refuses() -> None:
    x, frozen = ricci.AnyTensor(A), np.broadcast_to(A, A.shape)
    refusals: list[tuple[Any, type[Exception], str]] = [
        (lambda: ricci.AnyTensor.wrap(A.T), ricci.Error, "C-contiguous"),
        (lambda: ricci.AnyTensor.wrap(frozen), ricci.Error, "writeable"),
        (lambda: ricci.AnyTensor.wrap([1.0]), TypeError, "must be an array"),
        (lambda: ricci.AnyTensor.wrap(x), TypeError, "already"),
        (lambda: ricci.AnyTensor(["a"]), TypeError, "dtype"),
        (lambda: ricci.AnyTensor.zeros((2, -1)), ricci.Error, "negative"),
        (lambda: x.with_copies("all"), ricci.Error, "copies must be"),  # type: ignore[arg-type]
        (lambda: ricci.rearrange(x, "i j -> j i", copy=False), ricci.Error, "no views"),
        (lambda: ricci.einsum("ij,jk", x, B, order="F"), ricci.Error, "order 'F'"),
        (lambda: ricci.transpose(ricci.AnyTensor.__new__(ricci.AnyTensor)), TypeError, "never"),
    ]
    for call, error, words in refusals:
        with pytest.raises(error, match=words):
            call()
