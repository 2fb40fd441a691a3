"""Where the checkout, the cache and the program are."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("AGLET_CACHE") or Path.home() / ".cache" / "aglet")
BUILT = ROOT / "build" / "aglet"
AGLET = Path(os.environ.get("AGLET_BINARY") or BUILT)
