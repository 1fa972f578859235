"""Calls past the limits of docs/limits.md are refused, within a cap on memory and on CPU time."""

from child_process import run

CAPPED = """
import re, resource
import pytest

x, long, many = np.ones(2), "a " * 50_000_000, 1_000_000
ricci.einsum("i->", x)
taken = int(re.search(r"VmSize:\\s*(\\d+)", open("/proc/self/status").read())[1]) * 1024
resource.setrlimit(resource.RLIMIT_AS, (taken + 400 * 2**20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

def refused(reason, verb, *arguments):
    with pytest.raises(ricci.Error, match=reason) as caught:
        verb(*arguments)
    assert len(str(caught.value)) < 400

too_long = "100000000 bytes, but the limit is 8388608"
for verb in (ricci.einsum, ricci.contract, ricci.plan, ricci.einsum_path, ricci.qr):
    refused(too_long, verb, long, x)
for verb in (ricci.rearrange, ricci.repeat, ricci.parse_shape):
    refused(too_long, verb, x, long)
refused(too_long, ricci.pack, [x], long)
refused(too_long, ricci.unpack, x, [(2,)], long)
for verb in (ricci.einsum, ricci.contract, ricci.plan):
    refused("1000000 operands, but the limit is 200000", verb, "i," * (many - 1) + "i", *[x] * many)
refused("more than 200000 input terms", ricci.einsum, "," * many, x)
refused("rank limit of 64", ricci.einsum, "i" * many, x)
refused("a group stands inside another", ricci.rearrange, x, "(" * many)
refused("no other reducer", ricci.einops, x, "sum(" * many)
print(ricci.einsum("i->", x))
"""


def test_calls_past_the_limits() -> None:
    assert run(CAPPED) == "2.0"
