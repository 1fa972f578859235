from typing import Any, final

from ricci._types import Casting, Factor, Optimize, Order, Precision

__version__: str

class Error(ValueError, RuntimeError): ...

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
def make_plan(pattern: str, operands: tuple[object, ...], settings: dict[str, Any]) -> Plan: ...
def set_num_threads(count: int) -> None: ...
def get_num_threads() -> int: ...
