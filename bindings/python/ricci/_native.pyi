from collections.abc import Iterable, Sequence
from typing import Any, SupportsIndex, final

from ricci._types import Casting, Factor, Join, Optimize, Order, Precision, Reduction

__version__: str

class Error(ValueError, RuntimeError): ...
class DTypeError(TypeError, NotImplementedError): ...

@final
class Foreign:
    def __init__(
        self, capsule: object, conjugate: bool = False, always_writeable: bool = False
    ) -> None: ...
    @property
    def shape(self) -> tuple[int, ...]: ...

@final
class Plan:
    def __call__(
        self,
        *operands: object,
        out: object = None,
        alpha: Factor = 1,
        beta: Factor = 0,
        c: object = None,
        order: Order = None,
    ) -> Any: ...
    def explain(self) -> str: ...
    @property
    def workspace_bytes(self) -> int: ...
    @property
    def flops(self) -> float: ...
    @property
    def bytes_moved(self) -> float: ...
    @property
    def path(self) -> list[tuple[int, ...]]: ...

def einsum(
    pattern: object,
    /,
    *operands: object,
    out: object = None,
    dtype: object = None,
    order: Order = None,
    casting: Casting = "safe",
    optimize: Optimize = "auto",
    alpha: Factor = 1,
    beta: Factor = 0,
    c: object = None,
    precision: Precision = None,
    memory_limit: float | None = None,
    device: object = None,
) -> Any: ...

# Any keyword may be the size of an axis, so `out`, `copy` and `c` take any type.
def rearrange(
    x: Any, /, pattern: str, *, out: Any = None, copy: Any = None, **sizes: Any
) -> Any: ...
def reduce(
    x: Any,
    /,
    pattern: str,
    reduction: Reduction,
    *,
    out: Any = None,
    copy: Any = None,
    **sizes: Any,
) -> Any: ...
def repeat(x: Any, /, pattern: str, *, out: Any = None, copy: Any = None, **sizes: Any) -> Any: ...
def einops(x: Any, /, pattern: str, *, out: Any = None, copy: Any = None, **sizes: Any) -> Any: ...
def contract(
    pattern: str,
    /,
    *operands: object,
    out: Any = None,
    dtype: object = None,
    order: Order = None,
    casting: Casting = "safe",
    optimize: Optimize = "auto",
    alpha: Factor = 1,
    beta: Factor = 0,
    c: Any = None,
    precision: Precision = None,
    memory_limit: float | None = None,
    device: object = None,
    **sizes: Any,
) -> Any: ...
def map(
    pattern: str,
    /,
    *operands: object,
    unary: str | Sequence[str | None] | None = None,
    scale: Factor | Sequence[Factor | None] | None = None,
    join: Join = "add",
    out: Any = None,
    dtype: object = None,
    order: Order = None,
    alpha: Factor = 1,
    beta: Factor = 0,
    c: Any = None,
    precision: Precision = None,
    memory_limit: float | None = None,
    device: object = None,
    **sizes: Any,
) -> Any: ...
def concatenate(
    arrays: tuple[object, ...], axis: SupportsIndex, settings: dict[str, Any]
) -> Any: ...
def stack(arrays: tuple[object, ...], axis: SupportsIndex, settings: dict[str, Any]) -> Any: ...
def pad(
    array: object, widths: list[list[int]], mode: str, value: Factor, settings: dict[str, Any]
) -> Any: ...
def pack(
    arrays: tuple[object, ...], pattern: str, settings: dict[str, Any]
) -> tuple[Any, list[tuple[int, ...]]]: ...
def reshape_list(
    arrays: tuple[object, ...],
    verb: str,
    pattern: str,
    reducer: str | None,
    sizes: dict[str, int],
    settings: dict[str, Any],
) -> Any: ...
def parse_shape(shape: Sequence[int], pattern: str) -> dict[str, int]: ...
def unpack(array: object, shapes: Iterable[Sequence[SupportsIndex]], pattern: str) -> list[Any]: ...
def recipe(
    shape: Sequence[int], verb: str, pattern: str, reducer: str | None, sizes: dict[str, int]
) -> dict[str, Any]: ...
def check_output(verb: str, out: object) -> None: ...
def has_arithmetic(dtype: object) -> bool: ...
def make_plan(pattern: str, operands: tuple[object, ...], settings: dict[str, Any]) -> Plan: ...
def set_num_threads(count: int) -> None: ...
def get_num_threads() -> int: ...
