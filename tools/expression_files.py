"""The files in tests/expressions: SQL expressions, each with the type and the values that real Flink gives it.

# A comment.
@set table.local-time-zone = Asia/Shanghai      for the rest of the file
@columns i INT, s STRING                        starts a table
@row 1, 'a'                                     values that are CAST to the columns' types
UPPER(s)  =>  STRING: A | NULL                  a value for each row, or one if all are the same
1 / 0  =>  error
  aglet  =>  INT: NULL  # why                   where Aglet deliberately differs from the line above
"""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tools.environment import ROOT

FILES = sorted((ROOT / "tests" / "expressions").glob("*.txt"))
ARROW = "  =>  "
ERROR = "error"


@dataclass
class Case:
    line: int  # from 0
    expression: str
    flinks: str | None
    ours: str | None = None


@dataclass
class Section:
    """Expressions over one table, under the same settings."""

    settings: Mapping[str, str]
    columns: Sequence[str] = ()
    rows: list[list[str]] = field(default_factory=list)
    cases: list[Case] = field(default_factory=list)

    def values(self) -> str:
        """The table as VALUES, with the row's number first."""
        types = [column.split(" ", 1)[1].removesuffix(" NOT NULL") for column in self.columns]
        rows = [[f"CAST({cell} AS {to})" for cell, to in zip(row, types, strict=True)] for row in self.rows or [[]]]
        return "VALUES " + ", ".join(f"({', '.join([str(number), *row])})" for number, row in enumerate(rows))

    def names(self) -> list[str]:
        return ["row_no", *(column.split()[0] for column in self.columns)]


def split_list(text: str) -> list[str]:
    """Splits at the commas that are outside quotes and brackets."""
    items, depth = [""], 0
    for token in re.findall(r"'[^']*'|.", text):
        depth += (token in "([<") - (token in ")]>")
        if token == "," and depth == 0:
            items.append("")
        else:
            items[-1] += token
    return [item.strip() for item in items]


def read(path: Path) -> list[Section]:
    sections = [Section({"table.local-time-zone": "UTC"})]
    for number, line in enumerate(path.read_text().splitlines()):
        last = sections[-1]
        word, _, rest = line.partition(" ")
        if word == "@set":
            key, value = rest.split(" = ")
            sections.append(Section({**last.settings, key: value}, last.columns, last.rows))
        elif word == "@columns":
            sections.append(Section(last.settings, split_list(rest)))
        elif word == "@row":
            last.rows.append(split_list(rest))
        elif line.startswith("  aglet" + ARROW):
            last.cases[-1].ours, _reason = line.partition(ARROW)[2].rsplit("  # ", 1)
        elif line and word != "#":
            expression, _, flinks = line.partition(ARROW)
            last.cases.append(Case(number, expression, flinks or None))
    return [section for section in sections if section.cases]


def answer(type_name: str, values: Iterable[str | None]) -> str:
    def show(value: str | None) -> str:
        if value is None:
            return "NULL"
        plain = value not in ("", "NULL") and value == value.strip() and value.isprintable()
        return value if plain and "|" not in value and value[0] != '"' else json.dumps(value, ensure_ascii=False)

    shown = [show(value) for value in values]
    return f"{type_name}: {' | '.join(shown if len(set(shown)) > 1 else shown[:1])}"
