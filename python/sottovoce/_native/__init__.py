"""The compiled kernels, in the best instruction set that this processor runs."""

import os
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

_LEVELS = import_module(f"{__name__}._cpu").LEVELS

_SETS = "baseline", "avx2", "avx512"
_BUILT = [name for name in _SETS if find_spec(f"{__name__}._{name}")]

AVAILABLE = tuple(name for name in _BUILT if name in _SETS[:_LEVELS])
if not AVAILABLE:
    raise ImportError(
        f"This copy of sottovoce was compiled for {' and '.join(_BUILT)}, which this processor "
        "lacks. Install it again on this machine, with pip's --force-reinstall and --no-cache-dir."
    )
INSTRUCTION_SET = os.environ.get("SOTTOVOCE_ISA") or AVAILABLE[-1]
if INSTRUCTION_SET not in AVAILABLE:
    raise ImportError(
        f"SOTTOVOCE_ISA is {INSTRUCTION_SET!r}, but this machine runs only {', '.join(AVAILABLE)} "
        "of those that were compiled."
    )

if TYPE_CHECKING:
    from sottovoce._native import _baseline

    native = _baseline
else:
    native = import_module(f"{__name__}._{INSTRUCTION_SET}")
