"""The cases in tests/formats, each a message with the rows that Flink reads from it.

    ## FORMAT (COLUMNS) OPTIONS     starts a table
    MESSAGE                         in which <LF> and <TAB> stand for those characters
      flink: +I 1|a, +I 2|NULL      "nothing" if it gives no row
      aglet: rejected               only where Aglet differs on purpose

Both read with ignore-parse-errors, under which Flink makes NULL of a value that it would otherwise fail on.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from tools.environment import ROOT

FILES = sorted((ROOT / "tests" / "formats").glob("*.txt"))
HEADING = re.compile(r"## (\S+) \((.*)\)(?: ('.*'))?")
COLUMN = re.compile(r"(?:^|, )([a-z]+) [A-Z]")


@dataclass
class Case:
    message: str
    answers: dict[str, str] = field(default_factory=dict)


@dataclass
class Table:
    heading: str
    cases: list[Case] = field(default_factory=list)


def read(path: Path) -> list[Table]:
    tables: list[Table] = []
    for line in path.read_text().splitlines():
        if line.startswith("## "):
            tables.append(Table(line))
        elif answer := re.fullmatch(r"  (flink|aglet): (.*)", line):
            tables[-1].cases[-1].answers[answer[1]] = answer[2]
        elif line:
            tables[-1].cases.append(Case(line))
    return tables


def write(path: Path, tables: list[Table]) -> None:
    def show(case: Case) -> str:
        return case.message + "\n" + "".join(f"  {who}: {case.answers[who]}\n" for who in sorted(case.answers)[::-1])

    path.write_text("\n".join(f"{table.heading}\n{''.join(map(show, table.cases))}" for table in tables))


def prepare(tables: list[Table], folder: Path, options: str = "") -> tuple[list[str], list[str]]:
    """Writes each message to a file named TABLE-CASE. Gives the tables, and for each a query of `name` and `cells`."""
    definitions, queries = [], []
    for number, table in enumerate(tables):
        heading = HEADING.fullmatch(table.heading)
        assert heading, table.heading
        kind, columns, own_options = heading.groups()
        (files := folder / str(number)).mkdir()
        for index, case in enumerate(table.cases):
            (files / f"{number}-{index}").write_text(case.message.replace("<LF>", "\n").replace("<TAB>", "\t") + "\n")
        common = f"'connector' = 'filesystem', 'path' = '{files}', 'format' = '{kind}'"
        settings = ", ".join(filter(None, [common, f"'{kind}.ignore-parse-errors' = 'true'", own_options, options]))
        definitions.append(
            f"CREATE TABLE t{number} ({columns}, name STRING METADATA FROM 'file.name') WITH ({settings})"
        )
        cells = " || '|' || ".join(f"COALESCE(CAST({name} AS STRING), 'NULL')" for name in COLUMN.findall(columns))
        queries.append(f"SELECT name, {cells} AS cells FROM t{number}")
    return definitions, queries


def answers(changes: Iterable[tuple[str, str, str]]) -> dict[str, str]:
    """From each change's kind, name and cells: the answer for each name."""
    rows = defaultdict(list)
    for kind, name, cells in changes:
        rows[name].append(f"{kind} {cells}".replace("\n", "<LF>").replace("\t", "<TAB>"))
    return defaultdict(lambda: "nothing", {name: ", ".join(texts) for name, texts in rows.items()})
