"""Pickled plans and executors with PyTorch's tensors."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

import ricci


def random_tensor(dtype):
    parts = torch.randint(-3, 4, (2, 6, 5), generator=torch.Generator().manual_seed(0))
    return (parts[0] + 1j * parts[1] if dtype.is_complex else parts[0]).to(dtype)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float64, torch.complex64], ids=str)
def test_tensors_in_and_out(dtype):
    x = random_tensor(dtype)
    y, expected = x[:4].conj(), x @ x[:4].conj().T
    with ThreadPoolExecutor(2) as pool:
        plan = ricci.plan("ij,kj", x, y, min_slices=4)
        torch.testing.assert_close(plan(x, y, executor=pool), expected, rtol=0, atol=0)
        out = torch.ones_like(expected)
        assert plan(x, y, executor=pool, out=out, beta=2) is out
        assert torch.equal(out, expected + 2)
        fixed = pickle.loads(pickle.dumps(ricci.plan("ij,kj", x, y, constants=[1], min_slices=4)))
        assert torch.equal(fixed(x), expected)
        assert torch.equal(fixed(x, executor=pool), expected)


def test_an_executor_never_drops_a_gradient():
    x = random_tensor(torch.float32)
    plan = ricci.plan("ij,kj", x, x, min_slices=4)
    with ThreadPoolExecutor(1) as pool, pytest.raises(TypeError, match="requires a gradient"):
        plan(x, x.clone().requires_grad_(), executor=pool)
