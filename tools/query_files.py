"""The files in tests/queries: SQL queries, each with the columns and rows that real Flink gives it.

    SELECT k, COUNT(*) AS n FROM a GROUP BY k;
    --: k STRING | n BIGINT NOT NULL
    --> ["x", 2]
    SELECT nothing FROM a;
    --! what Flink said, which Aglet need not repeat

SET and CREATE statements hold for the rest of their file, after those of tables.sql. Rows are in the query's order if
its last line has an ORDER BY outside parentheses, and otherwise sorted.
"""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from tools.environment import ROOT

TABLES = ROOT / "tests" / "queries" / "tables.sql"
FILES = sorted(set(TABLES.parent.glob("*.sql")) - {TABLES})
STATEMENT = re.compile(r"^(?!--|$)(.*?);\n((?:--[:>!][^\n]*\n)*)", re.DOTALL | re.MULTILINE)


@dataclass
class Case:
    before: Sequence[str]  # the SET and CREATE statements
    query: str
    answer: list[str]  # its lines
    span: tuple[int, int]  # of the answer in the file

    @property
    def fails(self) -> bool:
        return self.answer[0].startswith("--!")

    def show(self, columns: Sequence[tuple[str, str, bool]], rows: Iterable[Sequence[Any]]) -> list[str]:
        """The lines of an answer. A column is its name, its type and whether it can be NULL."""
        header = " | ".join(f"{name} {kind}{'' if nullable else ' NOT NULL'}" for name, kind, nullable in columns)
        values = ([_plain(value, column[1]) for value, column in zip(row, columns, strict=True)] for row in rows)
        lines = ["--> " + json.dumps(row, sort_keys=True) for row in values]
        ordered = re.search(r"ORDER BY(?:[^()\n]|\([^()]*\))*$", self.query)
        return ["--: " + header, *(lines if ordered else sorted(lines))]


def _plain(value: Any, kind: str) -> Any:
    """The same value from either engine is spelt alike."""
    if value is None:
        return None
    if kind.startswith("TIMESTAMP"):
        return datetime.fromisoformat(value).isoformat(" ")
    return float(f"{float(value):.14g}") if kind.startswith(("DECIMAL", "DOUBLE", "FLOAT")) else value


def read(path: Path) -> list[Case]:
    before = [match[1] for match in STATEMENT.finditer(TABLES.read_text())]
    cases = []
    for match in STATEMENT.finditer(path.read_text()):
        if match[1].startswith(("SET ", "CREATE ")):
            before = [*before, match[1]]
        else:
            cases.append(Case(before, match[1], match[2].splitlines(), match.span(2)))
    return cases
