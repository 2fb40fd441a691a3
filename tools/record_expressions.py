"""Asks real Flink for the answers in tests/expressions.

    python -m tools.record_expressions [--again] [FILE...]

Without --again it asks only about the expressions that have no answer yet. Flink's errors go to standard error.
"""

import re
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from tools import recording
from tools.expression_files import ARROW, ERROR, FILES, Case, Section, answer, read
from tools.peers.flink import Flink
from tools.peers.jvm import PeerError

BATCH = 24


def survivors(cases: Sequence[Case], attempt: Callable[[Sequence[Case]], None]) -> Iterator[Case]:
    """Tries many expressions at once, and halves a batch that fails until the culprits stand alone."""
    try:
        attempt(cases)
    except PeerError as error:
        if len(cases) == 1:
            print(f"{cases[0].expression}: {error.cause[:200]}", file=sys.stderr)
            cases[0].flinks = ERROR
        else:
            yield from survivors(cases[: len(cases) // 2], attempt)
            yield from survivors(cases[len(cases) // 2 :], attempt)
    else:
        yield from cases


def record(flink: Flink, section: Section, cases: Sequence[Case], folder: str) -> None:
    # The rows go through a file, because Flink would fold expressions over VALUES as it does constants.
    table = f"""CREATE TABLE t ({", ".join(["row_no INT", *section.columns])})
        WITH ('connector' = 'filesystem', 'path' = '{folder}', 'format' = 'json')"""
    writing = {"table.local-time-zone": section.settings["table.local-time-zone"], "table.dml-sync": "true"}
    flink.sql(table, f"INSERT INTO t {section.values()}", settings=writing)
    types = {}

    def describe(batch: Sequence[Case]) -> None:
        items = ", ".join(f"{case.expression} AS c{case.line}" for case in batch)
        view = f"CREATE VIEW v AS SELECT {items} FROM t"
        for column in flink.sql(table, view, "DESCRIBE v", settings=section.settings):
            name, type_name, nullable = re.findall(r"\[(\w+), (.*), (true|false),", str(column))[0]
            types[name] = type_name + ("" if nullable == "true" else " NOT NULL")

    def query(batch: Sequence[Case]) -> str:
        return f"SELECT row_no, {', '.join(f'CAST(({it.expression}) AS STRING) AS c{it.line}' for it in batch)} FROM t"

    def run(batch: Sequence[Case]) -> None:
        # Flink may make a join of IN, which changes its rows. The last version of each is the answer.
        last = {row["row_no"]: row for row in flink.sql(table, query(batch), settings=section.settings)}
        rows = [last[number] for number in sorted(last)]
        for case in batch:
            case.flinks = answer(types[f"c{case.line}"], [row[f"c{case.line}"] for row in rows])

    failing = [[case] for case in cases if case.flinks == ERROR]
    others = [case for case in cases if case.flinks != ERROR]
    for batch in failing + [others[first : first + BATCH] for first in range(0, len(others), BATCH)]:
        if valid := list(survivors(batch, describe)):
            list(survivors(valid, run))


def record_file(flink: Flink, path: Path, folder: Path, again: bool) -> None:
    lines = path.read_text().splitlines()
    for section in read(path):
        if cases := [case for case in section.cases if again or case.flinks is None]:
            record(flink, section, cases, tempfile.mkdtemp(dir=folder))
        for case in cases:
            lines[case.line] = f"{case.expression}{ARROW}{case.flinks}"
        path.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    recording.main(__doc__, FILES, record_file)
