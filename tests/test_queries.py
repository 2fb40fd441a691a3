"""Replays the queries in tests/queries against the answers recorded from real Flink."""

import itertools
import json

import pytest

from tools.query_files import FILES, read

SEPARATOR = "SELECT 0 AS separator_"


def answers(aglet, cases):
    """Runs them all in one process."""
    script = list(cases[0].before)
    for case in cases:
        script += [f"CREATE VIEW q AS {case.query}", "DESCRIBE q", SEPARATOR, case.query, SEPARATOR, "DROP VIEW q"]
    parts = [[]]
    for line in aglet.sql(";\n".join(script), "--format", "json").stdout.splitlines():
        row = json.loads(line)
        parts.append([]) if "separator_" in row else parts[-1].append(row)
    for case, described, rows in zip(cases, parts[0:-1:2], parts[1::2], strict=True):
        columns = [(it["name"], it["type"].split(" *")[0], it["null"]) for it in described]
        yield case.show(columns, (list(row.values()) for row in rows))


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_queries_give_flinks_answers(aglet, path):
    cases = read(path)
    assert cases and all(case.answer for case in cases), "run tools.record_queries"
    for _, group in itertools.groupby((case for case in cases if not case.fails), lambda case: case.before):
        valid = list(group)
        ours = dict(zip((case.query for case in valid), answers(aglet, valid), strict=True))
        assert ours == {case.query: case.answer for case in valid}
    for case in cases:
        if case.fails:
            aglet.error(";\n".join([*case.before, case.query]))
