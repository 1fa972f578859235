"""PyTorch tensors."""

import numpy as np
import pytest
import torch

import ricci
from oracle import random_array


@pytest.mark.parametrize("name", ["int64", "float16", "bfloat16", "float32", "complex128"])
def test_tensors_in_tensors_out(name: str) -> None:
    dtype = getattr(torch, name)
    a, b = random_array((3, 2)), random_array((3, 4))
    result = ricci.einsum("ij,jk", torch.tensor(a).to(dtype).T, torch.tensor(b).to(dtype))
    assert result.dtype == dtype
    assert torch.equal(result, torch.tensor(a.T @ b).to(dtype))


def test_word_verbs() -> None:
    x = torch.tensor(random_array((4, 6))).to(torch.bfloat16)
    assert ricci.rearrange(x, "a (b p) -> p b a", p=2).data_ptr() == x.data_ptr()
    assert torch.equal(ricci.rearrange([x, -x], "n a b -> (a n) b")[1::2], -x)
    for reduction in ("max", torch.amax):
        assert torch.equal(ricci.reduce(x, "a (b 2) -> (a b)", reduction), x.view(12, 2).amax(1))
    assert torch.equal(ricci.repeat(x, "a b -> 2 a b", copy=False), x.expand(2, 4, 6))
    assert ricci.parse_shape(x, "a _") == {"a": 4}
    assert ricci.norm(x, np.inf) == x.abs().max()


def test_keywords_take_torch_objects() -> None:
    x = torch.ones(3)
    total = ricci.einsum("i,i", x, np.ones(3, np.int8), dtype=torch.float64, device=x.device)
    assert (total.shape, total.dtype, total.item()) == ((), torch.float64, 3)


def test_a_view_shares_memory() -> None:
    x = torch.zeros(3, 3)
    ricci.einsum("ii->i", x).fill_(1)
    assert torch.equal(x, torch.eye(3))


def test_lazy_conjugation_and_negation() -> None:
    values = random_array((3, 3), "complex128")
    x = torch.tensor(values)
    conjugated, negated = x.conj(), x.conj().imag
    assert conjugated.is_conj()
    assert negated.is_neg()
    expected = values.conj() @ values
    np.testing.assert_array_equal(ricci.einsum("ij,jk", conjugated, x).numpy(), expected)
    np.testing.assert_array_equal(ricci.plan("ij,jk", x, x)(conjugated, x).numpy(), expected)
    np.testing.assert_array_equal(ricci.transpose(conjugated).numpy(), values.conj().T)
    np.testing.assert_array_equal(ricci.transpose(negated).numpy(), -values.imag.T)
    np.testing.assert_array_equal(
        ricci.einsum("ij", x, beta=1, c=conjugated).numpy(), 2 * values.real
    )
    for out in (conjugated, negated):
        with pytest.raises(ricci.Error, match="lazily"):
            ricci.einsum("ij", x.real, out=out)


def test_a_parameter_is_plain_without_gradients() -> None:
    with torch.no_grad():
        total = ricci.einsum("i->", torch.nn.Parameter(torch.ones(3)))
    assert (total.item(), total.requires_grad) == (3, False)


def test_autograd_notices_an_overwritten_tensor() -> None:
    saved = torch.ones(3)
    loss = (torch.ones(3, requires_grad=True) * saved).sum()
    assert ricci.einsum("i", torch.zeros(3), out=saved) is saved
    with pytest.raises(RuntimeError, match="inplace"):
        loss.backward()


def test_inference_mode() -> None:
    with torch.inference_mode():
        assert ricci.einsum("i->", torch.ones(3), out=torch.zeros(())) == 3


def test_tensors_without_plain_memory_are_refused() -> None:
    with pytest.raises(ricci.Error, match="device meta"):
        ricci.einsum("i->", torch.ones(3, device="meta"))
    with pytest.raises(TypeError, match="to_dense"):
        ricci.einsum("i->", torch.ones(3).to_sparse())
    with pytest.raises(TypeError, match="operand 1: there is no arithmetic"):
        ricci.einsum("i->", torch.ones(3).to(torch.float8_e5m2))
