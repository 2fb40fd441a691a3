"""The seeds of a random test: one, or as many as AGLET_TEST_SEEDS=a-b says."""

import os

_FIRST, _LAST = map(int, os.environ.get("AGLET_TEST_SEEDS", "0-0").split("-"))
SEEDS = range(_FIRST, _LAST + 1)
