"""The compiled kernels, in the best instruction set that this processor runs."""

import os
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

_LEVELS = import_module(f"{__name__}._cpu").LEVELS

AVAILABLE = tuple(
    name for name in ("baseline", "avx2", "avx512")[:_LEVELS] if find_spec(f"{__name__}._{name}")
)
INSTRUCTION_SET = os.environ.get("SOTTOVOCE_ISA") or AVAILABLE[-1]
if INSTRUCTION_SET not in AVAILABLE:
    raise ImportError(
        f"SOTTOVOCE_ISA is {INSTRUCTION_SET!r}, but this machine runs only {', '.join(AVAILABLE)}."
    )

if TYPE_CHECKING:
    from sottovoce._native import _baseline

    native = _baseline
else:
    native = import_module(f"{__name__}._{INSTRUCTION_SET}")
