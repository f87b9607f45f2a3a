import signal
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import sottovoce
from sottovoce import _native
from sottovoce.cli import main

SHARED = Path(__file__).parents[2] / "shared"

# A shell starts background jobs with Ctrl-C ignored, and the tests of it would wait for ever.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def shared():
    """The folder of real recordings, which is not part of the project."""
    if not (SHARED / "scenes").is_dir():
        pytest.skip("needs the recordings in ../shared")
    return SHARED


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(params=_native.AVAILABLE)
def every_isa(request, monkeypatch):
    """Repeats a test on each instruction set that this machine runs."""
    module = import_module(f"sottovoce._native._{request.param}")
    for name in sottovoce.__all__:
        getattr(sottovoce, name)  # Imports every module that calls the kernels.
    for name, user in list(sys.modules.items()):
        if name.startswith("sottovoce.") and hasattr(user, "native"):
            monkeypatch.setattr(user, "native", module)


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs the command line in an empty folder, and checks its exit status."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0, **options):
        result = CliRunner().invoke(
            main, list(map(str, arguments)), catch_exceptions=False, **options
        )
        assert result.exit_code == status, result.output
        return result

    return run
