"""Runs each file in tests/sql. To add a case, add a file or add to one.

A file is Flink SQL in which every statement ends a line with its semicolon, and ${WAREHOUSE} is an empty folder.
Comments after a statement say what is to come of it:

    SELECT 1 AS a, 'x' AS b;
    --> a,b
    --> 1,x
    SELECT nme FROM t;
    --! there is no column `nme`

`-->` lines are all of standard output under --format csv, in any order. `--!` lines are parts of the error that the
statement must fail with. `--*` lines are parts of standard error, such as a notice.

Everything since the last such comment runs in a new process under --until-caught-up, in the zone UTC, after the file's
earlier SET, RESET, CREATE, DROP, ALTER and USE statements. So rows last only if they are in a table on disk.
"""

import re
from pathlib import Path

import pytest

CASES = sorted(Path(__file__).with_name("sql").glob("*.sql"))
STEP = re.compile(r"(.*?)((?:^--[>!*][^\n]*\n)+|\Z)", re.DOTALL | re.MULTILINE)
STATEMENT = re.compile(r".*?;[ \t]*\n", re.DOTALL)
LASTING = re.compile(r"(\s|--.*\n)*(SET\s|RESET\b|CREATE\b|DROP\b|ALTER\b|USE\b)", re.IGNORECASE)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_script(aglet, case):
    text = case.read_text()
    assert re.search("^--[>!*]", text, re.MULTILINE), "the file expects nothing"
    session = ""
    for step in STEP.finditer(text):
        script, comments = step.groups()
        rows, errors, notices = ([line[4:] for line in comments.splitlines() if line[2] == mark] for mark in ">!*")
        if not script.strip():
            continue
        process = aglet.sql(session + script, "--format", "csv", check=False)
        line = text.count("\n", 0, step.start(2))
        where = f"{case.name}:{line}\n{process.stderr}"
        assert process.returncode == (1 if errors else 0), where
        assert sorted(process.stdout.splitlines()) == sorted(rows) or (errors and not rows), where
        for part in errors + notices:
            assert part in process.stderr, where
        statements = STATEMENT.findall(script)
        session += "".join(filter(LASTING.match, statements[:-1] if errors else statements))
