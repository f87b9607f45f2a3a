"""Where the experiments read and write."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DOCS = ROOT / "docs"
SHARED = (ROOT / ".." / "shared").resolve()
DATA = SHARED / "data"
# Mixtures, cleaned audio and reports. Keeping it is what makes a second run quick.
WORK = ROOT / "build" / "quality"
