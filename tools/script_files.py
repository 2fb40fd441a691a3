"""The files in tests/scripts: whole scripts, each followed by the rows that real Flink leaves in ${WAREHOUSE}/result.

    CREATE TABLE totals (k STRING PRIMARY KEY NOT ENFORCED, n BIGINT) WITH (..., 'path' = '${WAREHOUSE}/result');
    INSERT INTO totals ...;
    SELECT * FROM totals;
    --> {"k": "x", "n": 2}

The last statement reads the result. Aglet runs it for both engines, so their values are spelt alike.
"""

import re
from pathlib import Path

from tools.environment import ROOT

FILES = sorted((ROOT / "tests" / "scripts").glob("*.sql"))
ROW = "--> "


def read(path: Path) -> tuple[str, list[str]]:
    """The script, and the lines of its answer."""
    script, *rows = re.split(f"^(?={ROW})", path.read_text(), flags=re.MULTILINE)
    return script, rows


def show(output: str) -> list[str]:
    """The lines of an answer, for what `aglet --format json` printed."""
    return sorted(f"{ROW}{line}\n" for line in output.splitlines())
