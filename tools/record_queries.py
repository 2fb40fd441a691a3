"""Asks real Flink for the answers in tests/queries.

    python -m tools.record_queries [--again] [FILE...]

Without --again it asks only about the queries that have no answer yet.
"""

import re
from pathlib import Path

from tools import recording
from tools.peers.flink import Flink
from tools.peers.jvm import PeerError, Row
from tools.query_files import FILES, Case, read

SETTING = re.compile(r"SET '(.*)' = '(.*)'")


def ask(flink: Flink, case: Case) -> list[str]:
    settings = {match[1]: match[2] for match in map(SETTING.match, case.before) if match}
    created = [statement for statement in case.before if not SETTING.match(statement)]
    try:
        described = flink.sql(*created, f"CREATE VIEW q AS {case.query}", "DESCRIBE q", settings=settings)
        changes = flink.changes(*created, case.query, settings=settings)
    except PeerError as error:
        if not flink.running:
            raise
        return ["--! " + error.cause.split(": ", 1)[-1][:110].strip()]
    rows: list[Row] = []
    for kind, row in changes:
        rows.append(row) if kind.startswith("+") else rows.remove(row)
    columns = [re.findall(r"\[([^,]+), (.*?)(?: \*\w+\*)?, (true|false),", str(column))[0] for column in described]
    return case.show([(name, kind, null == "true") for name, kind, null in columns], (list(it.values()) for it in rows))


def record_file(flink: Flink, path: Path, _: Path, again: bool) -> None:
    text = path.read_text()
    for case in reversed(read(path)):
        if again or not case.answer:
            text = text[: case.span[0]] + "\n".join(ask(flink, case)) + "\n" + text[case.span[1] :]
            path.write_text(text)


if __name__ == "__main__":
    recording.main(__doc__, FILES, record_file)
