import re
import stat
from signal import SIGTERM

import pytest

from tests.support.terminal import Terminal

SETUP = """
SET execution.checkpointing.interval = 50ms;
CREATE TABLE endless (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '20');
CREATE TABLE slow (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '100', 'number-of-rows' = '100000');
CREATE TABLE shown (n INT) WITH ('connector' = 'print');
CREATE TABLE stored (n INT) WITH ('connector' = 'hudi', 'path' = '{home}/t', 'write.operation' = 'insert');
CREATE DATABASE sales;
CREATE TABLE sales.订单 (`order` INT, 金额 INT, origin STRING);
"""


@pytest.fixture
def shell(tmp_path):
    (tmp_path / "setup.sql").write_text(SETUP.format(home=tmp_path))
    with Terminal(tmp_path, "embedded", "-i", tmp_path / "setup.sql", "shell", columns=120) as terminal:
        yield terminal


def test_statements_take_several_lines_and_errors_end_nothing(shell):
    shell.enter("SELEC 1;\n", r"did you mean SELECT\?")
    shell.enter("SELECT 'a;\nb' AS x, -- not the end;\n\t2 AS y; -- the end\n", r"\| a;\\nb \| 2 \|")
    shell.enter("set state.checkpoints.dir=hdfs://nowhere/x;\n", "Set 'state")
    shell.enter("SELECT 1；\n", "full-width semicolon")
    shell.enter("BEGIN STATEMENT SET;\nINSERT INTO shown VALUES (7);\n", r"\(7\);\n     >\Z")
    shell.type("END;\n")
    shell.expect(r"\+I\[7\]")
    shell.enter("help\n", "STOP JOB")
    shell.enter("exit\n", r"exit\n")
    assert shell.process.wait(20) == 0


def test_wide_characters_are_edited_and_aligned(shell):
    shell.enter("SELECT '你好世界' AS 名;" + "\x1b[D" * 8 + "\x7f们\n", "1 row in set")
    assert "SELECT '你好们界' AS 名;\n+----------+\n|       名 |\n+----------+\n| 你好们界 |\n" in shell.screen


def test_completion(shell):
    for typed, completed in [
        ("sel\t", "select"),
        ("SELECT DATE_FO\t", "SELECT DATE_FORMAT"),
        ("DESC en\t", "DESC endless"),
        ("DESC default_c\t", "DESC default_catalog"),
        ("DESC default_catalog.sa\t", "DESC default_catalog.sales"),
        ("DESC default_catalog.sales.\t", "DESC default_catalog.sales.订单"),
        ("SELECT o.金 FROM sales.订单 o\x01" + "\x06" * 10 + "\t", "SELECT o.金额 FROM"),
        ("SELECT * FROM sales.订单 o WHERE o.ord\t", "o.`order`"),
        ("SELECT * FROM s\t", "\nshown   slow    stored\naglet> SELECT * FROM s"),
    ]:
        shell.enter(typed, re.escape(completed))
        shell.type("\x03")


def test_history_lasts_without_secrets(shell, tmp_path):
    shell.enter("CREATE TABLE m (a INT COMMENT 'a password') -- note\nWITH ('password' = 'hunter2');\n", "`m`")
    shell.enter("\x1b[A", r"'a password'\) WITH \('password' = 'hunter2'\);\Z")
    shell.type("\x03")
    shell.enter("SET s3.secret-key=hunter2;\n", "Set 's3")
    shell.enter("CREATE TABEL x WITH ('url' = 'mysql://u:hunter2@h', 'password' = 'hunter2');\n", "did you mean TABLE")
    shell.enter("SELECT 42 AS n;\n", "1 row in set")
    history = tmp_path / ".aglet_history"
    assert "hunter2" not in history.read_text() and stat.S_IMODE(history.stat().st_mode) == 0o600
    with Terminal(tmp_path) as later:
        later.enter("\x1b[A\n", r"\| 42 \|")
        later.enter("\x12TABLE m", r"WITH \('password' = '\*+'\);")


def test_ctrl_c_ends_only_what_is_in_front(shell):
    shell.enter("INSERT INTO stored SELECT * FROM endless;\n", "in the background as job 1")
    shell.enter("SELECT * FROM endless; SELECT 'never' AS n;\n", r"\| \+I \|")
    shell.type("\x03")
    shell.expect(r"Received a total of \d+ rows?\n")
    shell.enter("INSERT INTO stored SELECT * FROM slow;\n", r"\d+ rows/s.*left")
    shell.type("\x03")
    shell.enter("SELECT 1,\nabandoned", "abandoned")
    shell.type("\x03")
    shell.enter("SHOW JOBS;\n", r" 1 \| INSERT INTO `stored` \| RUNNING .*\n.*\n1 row in set")
    shell.enter("STOP JOB '1';\n", "Stopped job 1")
    shell.enter("SHOW JOBS; STOP JOB '9';\n", r"(?s)FINISHED.*there is no job '9'")
    assert "| never |" not in shell.screen


def test_jobs_print_above_the_line_being_typed_and_may_fail(shell, tmp_path):
    shell.enter("INSERT INTO shown SELECT * FROM endless;\n", "in the background")
    long = "SELECT '" + "宽x" * 50 + "' AS wide"
    shell.enter(long, "AS wide")
    rows = shell.screen.count("+I[")
    shell.expect(rf"(?s)(\+I\[[^\n]*\n.*?){{{rows + 3}}}aglet> SELECT '宽x[^+]*AS wide\Z")
    assert shell.screen.count("SELECT '宽") == 1
    shell.type("\x03")
    shell.enter("INSERT INTO stored SELECT * FROM endless;\n", "as job 2")
    (tmp_path / "t").rename(tmp_path / "gone")
    shell.expect(r"\[ERROR\] job 2: .*INSERT INTO `stored`")
    shell.enter("SHOW JOBS;\n", r"(?s)`shown` \| +RUNNING.*`stored` \| +FAILED")


@pytest.mark.parametrize("how", ["\x04", "QUIT;\n", SIGTERM])
def test_leaving_commits_and_stops_the_jobs(shell, aglet, tmp_path, how):
    shell.enter("INSERT INTO stored SELECT * FROM endless;\n", "in the background")
    shell.expect(r"aglet>\Z")
    shell.type(how) if isinstance(how, str) else shell.process.send_signal(how)
    assert shell.process.wait(20) == 0
    assert aglet.query(SETUP.format(home=tmp_path) + "SELECT COUNT(*) AS n FROM stored")[0]["n"] > 0
    timeline = {path.name for path in (tmp_path / "t/.hoodie").iterdir()}
    assert all(name.replace("inflight", "commit") in timeline for name in timeline)
