import csv
import io
import re
import subprocess
import time
from signal import SIGINT, SIGPIPE, SIGTERM

import pytest

from tests.support.terminal import Terminal
from tools.environment import AGLET, ROOT

TABLES = """
CREATE TABLE endless (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '100');
CREATE TABLE slow (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '100', 'number-of-rows' = '100000');
CREATE TABLE many (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '1000000000',
  'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '2000000000');
CREATE TABLE hole (n INT) WITH ('connector' = 'blackhole');
CREATE TABLE shown (n INT) WITH ('connector' = 'print');
SET execution.checkpointing.interval = 50ms;
"""


def test_a_script_comes_from_a_file_an_argument_or_standard_input(aglet):
    script = "\ufeff-- 注释\r\nSELECT\u00a01 /* ; */ AS n"
    flags = "embedded", "-s", "yarn-session", "-j", "a.jar", "-j", "b.jar", "--format", "json"
    assert aglet.run(*flags, sql=script).rows == [{"n": 1}]
    assert aglet.run(*flags, "-e", script, "shell").rows == [{"n": 1}]
    assert aglet.run(*flags, stdin=script).rows == [{"n": 1}]


def test_arrow_runs_without_the_libraries_of_its_unused_parts(aglet):
    assert not re.search("libazure|libprotobuf", subprocess.check_output(["ldd", AGLET], text=True))
    script = """SET 'aglet.threads' = '4';
        CREATE TABLE many (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '1000000000',
          'number-of-rows' = '300000');
        CREATE TABLE t (n INT PRIMARY KEY NOT ENFORCED) WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/t');
        INSERT INTO t SELECT * FROM many;"""
    aglet.run(sql=script, env={"ARROW_TRACING_BACKEND": "ostream"})


def test_usage(aglet):
    assert re.fullmatch(r"aglet \d+\.\d+\.\d+\n", aglet.run("--version").stdout)
    assert "--until-caught-up" in aglet.run("--help").stdout
    for arguments in ["--format", "xml"], ["-f", "a", "-e", "b"], ["--nonsense"], ["script.sql"]:
        assert aglet.run(*arguments, check=False).returncode == 2
    for path, reason in ("missing.sql", "No such file"), (".", "Is a directory"):
        process = aglet.run("-f", path, check=False)
        assert process.returncode == 1 and f"cannot read {path}: {reason}" in process.stderr


def test_nothing_runs_unless_the_whole_script_parses(aglet):
    process = aglet.run("-e", "SELECT 1;\nSELECT '中文' x y;", check=False)
    assert (process.returncode, process.stdout) == (1, "")
    assert process.stderr.splitlines() == [
        '[ERROR] line 2, column 15: expected ";", found "y"',
        "  SELECT '中文' x y;",
        "                  ^",
    ]


def test_options_take_values_from_the_environment_and_from_files(aglet, tmp_path):
    (tmp_path / "secret").write_text("file\n")
    hint = f"/*+ OPTIONS('print-identifier' = '${{env:PLACE}} ${{file:{tmp_path}/secret}}') */"
    script = f"{TABLES} INSERT INTO shown {hint} VALUES (1)"
    assert aglet.sql(script, env={"PLACE": "env"}).stdout == "env file> +I[1]\n"
    assert "the environment variable PLACE is not set" in aglet.error(script)


def test_tableau_is_flinks(aglet):
    script = f"""SELECT 0 AS n, CAST(NULL AS INT) AS m, '{"中文" * 9}' AS w,
        'a\nb' AS a_very_long_column_name_of_more_than_30;
        SELECT 1 WHERE FALSE; {TABLES} SELECT count(*) FROM endless"""
    assert aglet.sql(script).stdout.splitlines() == [
        "+---+--------+--------------------------------+--------------------------------+",
        "| n |      m |                              w | a_very_long_column_name_of_... |",
        "+---+--------+--------------------------------+--------------------------------+",
        "| 0 | <NULL> |  中文中文中文中文中文中文中... |                           a\\nb |",
        "+---+--------+--------------------------------+--------------------------------+",
        "1 row in set",
        "Empty set",
        "+----+----------------------+",
        "| op |               EXPR$0 |",
        "+----+----------------------+",
        "| +I |                    5 |",
        "+----+----------------------+",
        "Received a total of 1 row",
    ]


def test_a_long_tableau_stays_aligned_and_whole(aglet):
    lines = aglet.sql(f"SET aglet.threads = 1; {TABLES} SELECT n FROM many LIMIT 1000001").stdout.splitlines()
    assert lines[-3:] == ["|     1000001 |", "+-------------+", "1000001 rows in set"]
    assert len(lines) == 1000001 + 5 and {len(line) for line in lines[:-1]} == {15}


def test_json_and_csv_keep_every_value(aglet):
    text = 'a,"b"\\\n\t中'
    query = f"""SELECT '{text}' AS `"t"`, '' AS e, NULL AS n, FALSE AS b, 1e7 AS d,
        CAST('NaN' AS DOUBLE) AS nan, X'00FF' AS x,
        DATE '2021-03-04' AS dt, MAP[1, ARRAY[ROW('a', NULL)]] AS m, 12345678901234567890.120 AS big"""
    process = aglet.sql(query, "--format", "json")
    assert process.stdout.endswith('"big":12345678901234567890.120}\n')
    assert process.rows == [
        {'"t"': text, "e": "", "n": None, "b": False, "d": 1e7, "nan": "NaN", "x": "AP8=", "dt": "2021-03-04"}
        | {"m": {"1": [{"EXPR$0": "a", "EXPR$1": None}]}, "big": 12345678901234567890.120}
    ]
    names, values = csv.reader(io.StringIO(aglet.sql(query, "--format", "csv").stdout))
    assert names == list(process.rows[0])
    assert values[:-1] == [text, "", "", "FALSE", "1.0E7", "NaN", "x'00ff'", "2021-03-04", "{1=[(a, NULL)]}"]


@pytest.mark.parametrize("statement", ["SELECT * FROM many", "INSERT INTO shown SELECT * FROM endless"])
@pytest.mark.parametrize("result_format", ["tableau", "csv", "json"])
def test_rows_stream_and_a_closed_pipe_ends_quietly(result_format, statement):
    command = [ROOT / AGLET, "--format", result_format, "-e", TABLES + statement]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline()
            process.stdout.close()
            assert process.wait(20) == 128 + SIGPIPE
            assert b"ERROR" not in process.stderr.read()
        finally:
            process.kill()


def test_a_full_disk_is_an_error():
    with open("/dev/full", "w") as full:
        process = subprocess.run([ROOT / AGLET, "-e", "SELECT 1"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert process.returncode == 1 and "cannot write the output: No space left" in process.stderr


def test_ctrl_c_ends_only_an_endless_query_and_then_the_jobs(aglet):
    script = "INSERT INTO hole SELECT * FROM endless; SELECT count(*) AS n FROM endless; SELECT 'next' AS step"
    process = aglet.start("--format", "json", sql=TABLES + script + "; SET last = 1")
    process.wait_until(lambda: len(process.rows) >= 3)
    first, before, after = process.rows[:3]
    assert (first["op"], before["op"], after["op"]) == ("+I", "-U", "+U")
    assert first["n"] == before["n"] < after["n"] - 50
    process.signal(SIGINT)
    process.wait_until(lambda: "Set 'last'" in process.stderr)
    assert process.rows[-1] == {"step": "next"}
    assert process.returncode is None and "it goes on in the background" in process.stderr
    process.stop(SIGINT)


def test_sigterm_ends_the_script_with_an_endless_query(aglet):
    process = aglet.start("--format", "json", sql=TABLES + "SELECT * FROM endless; SELECT 'next' AS step")
    process.wait_until(lambda: process.rows)
    assert "next" not in process.stop(SIGTERM).stdout


@pytest.mark.parametrize("number", [SIGINT, SIGTERM])
def test_an_interrupted_bounded_statement_fails(aglet, number):
    process = aglet.start(sql=TABLES + "INSERT INTO shown SELECT * FROM slow; SELECT 'next'")
    process.wait_until(lambda: process.stdout)
    process.signal(number)
    assert process.wait(check=False).returncode == 128 + number
    assert "nothing was committed" in process.stderr and "next" not in process.stdout


def test_an_interrupted_query_has_not_caught_up(aglet):
    script = TABLES + "SET execution.checkpointing.interval = 1h; SELECT count(*) FROM endless"
    process = aglet.start("--until-caught-up", "--format", "csv", sql=script)
    process.wait_until(lambda: process.stdout)
    process.signal(SIGINT)
    assert (process.wait(check=False).returncode, process.stdout) == (128 + SIGINT, "op,EXPR$0\n")


def test_the_two_signals_of_timeout_are_one_request(aglet):
    job = aglet.start(sql=TABLES + "INSERT INTO shown SELECT * FROM endless")
    job.wait_until(lambda: job.stdout)
    job.signal(SIGTERM)
    time.sleep(0.002)
    job.stop()


def test_a_second_signal_ends_at_once():
    # Nobody reads the rows, so the query cannot end by itself.
    command = [ROOT / AGLET, "--format", "json", "-e", TABLES + "SELECT * FROM many"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            process.send_signal(SIGTERM)
            assert any(b"Stopping" in line for line in process.stderr)
            assert process.poll() is None
            process.send_signal(SIGINT)
            assert process.wait(20) == 128 + SIGINT
        finally:
            process.kill()


def test_a_failure_ends_the_jobs_in_the_background(aglet):
    process = aglet.run(sql=TABLES + "INSERT INTO hole SELECT * FROM endless; SELECT * FROM nowhere", check=False)
    assert process.returncode == 1 and process.stderr.count("[ERROR]") == 1


def test_a_terminal_shows_progress_on_one_line(tmp_path):
    with Terminal(tmp_path, "-e", TABLES + "INSERT INTO hole SELECT * FROM slow") as terminal:
        terminal.expect(r"'\.\nINSERT INTO `hole`: \d+ rows, \d+ rows/s, 0%, \d+ min \d+ s left\Z")
        terminal.process.send_signal(SIGINT)
        terminal.expect(r"'\.\n\[INFO\] Stopping")


def test_setup_scripts_and_default_keys(aglet, tmp_path):
    (tmp_path / "setup.sql").write_bytes("\ufeff-- 注释\r\nSET a = 2;\r\nCREATE VIEW v AS\r\nSELECT 1 AS n".encode())
    arguments = ["embedded", "-Da=1", "-D", "b=x=y", "-i", "setup.sql", "-hist", "h", "--format", "csv"]
    process = aglet.run(*arguments, "-u", "SELECT * FROM v; SET; RESET a; SET; QUIT; SELECT 2", "shell")
    assert process.stdout.split() == ["n", "1", "key,value", "a,2", "b,x=y", "key,value", "a,1", "b,x=y"]
    (tmp_path / "setup.sql").write_text("\nSELEC")
    assert "setup.sql: line 2" in aglet.error("SELECT 1", "-i", "setup.sql")
