"""`aglet check`, and the refusals that come before a script runs."""

import re
import socket

import pytest

from tools.environment import ROOT

# A comment at the end of a line is what must be found there, and nothing else may be refused or warned of.
SCRIPT = """\
SET 'yarn.application.queue' = 'etl';  -- DIFFERS has no effect
SET execution.checkpointing.intervall = 5s;  -- WARNING did you mean 'execution.checkpointing.interval'?
SET 'table.local-time-zone' = 'Mars/Olympus';  -- REFUSED must be a zone
ADD JAR '/udf.jar';  -- DIFFERS loads no jars
CREATE FUNCTION mask AS 'com.example.Mask';  -- REFUSED CREATE FUNCTION `mask`
CREATE TABLE orders (id INT PRIMARY KEY, ts BIGINT, note STRING) WITH (
  'connector' = 'mysql-cdc', 'hostname' = '127.0.0.1', 'port' = '{port}', 'username' = 'u',
  'password' = '${{env:UNSET_HERE}}',  -- WARNING UNSET_HERE is not set
  'database-name' = 'd', 'table-name' = 't',
  'server-timezone' = 'UTC',  -- REFUSED did you mean 'server-time-zone'?
  'connect.timeout' = 'soon',  -- REFUSED connect.timeout
  'scan.snapshot.fetch.size' = '9');  -- DIFFERS has no effect
CREATE TABLE clicks (id INT) WITH ('connector' = 'pulsar', 'x.password' = 'hunter2');  -- REFUSED 'pulsar' is not
CREATE TABLE unused (id INT) WITH ('connector' = 'hbase');  -- WARNING 'hbase' is not supported
CREATE TABLE broken (id INT，x INT);  -- REFUSED full-width comma
CREATE TABLE lake (id INT PRIMARY KEY, ts BIGINT, note STRING) WITH (
  'connector' = 'hudi', 'path' = '${{WAREHOUSE}}/lake',
  'table.typ' = 'MERGE_ON_READ',  -- WARNING did you mean 'table.type'?
  'write.tasks' = '4',  -- DIFFERS write.tasks
  'cdc.enabled' = 'true');  -- REFUSED 'cdc.enabled' is not supported
INSERT INTO lake SELECT * FROM orders;  -- DIFFERS drop one that lowers `ts`
SELECT * FROM broken;  -- WARNING needs `broken` from line 15
SELECT mask(note) FROM orders;  -- WARNING needs `mask` from line 5
BEGIN STATEMENT SET;
INSERT INTO lake SELECT id, ts, notee FROM orders;  -- REFUSED did you mean `note`?
INSERT INTO lake SELEC 1;  -- REFUSED SELEC
INSERT INTO lake (id) SELECT DATE_FROMAT(id) FROM clicks;  -- REFUSED DATE_FORMAT
END;
SELECT * FROM orders MATCH_RECOGNIZE (PATTERN (A));  -- REFUSED MATCH_RECOGNIZE
SELECT * FROM orders ORDER BY note;  -- REFUSED ORDER BY
CREATE TABLE far (id INT PRIMARY KEY) WITH ('connector' = 'hudi', 'path' = 'cos://b/t');  -- REFUSED scheme 'cos'
INSERT INTO far VALUES (1);
"""


@pytest.fixture
def port():
    """Of a server that fails the test if anything connects to it."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server.getsockname()[1]
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_everything_is_listed_at_its_line(aglet, port):
    script = SCRIPT.format(port=port)
    process = aglet.run("check", "--format", "json", sql=re.sub("  -- .*", "", script), check=False)
    assert process.returncode == 1 and "hunter2" not in process.stdout + process.stderr
    for number, line in enumerate(script.splitlines(), 1):
        found = [(row["level"], row["message"]) for row in process.rows if row["line"] == number]
        level, _, part = line.partition("  -- ")[2].partition(" ")
        assert not level or any(level == got and part in message for got, message in found), (line, found)
        assert all(got in (level, "DIFFERS") for got, _ in found), (line, found)
    assert not list(aglet.warehouse.iterdir())


def test_a_catalog_is_asked_only_for_tables_that_the_script_does_not_create(aglet, port, tmp_path):
    site = f"<property><name>hive.metastore.uris</name><value>thrift://127.0.0.1:{port}</value></property>"
    (tmp_path / "hive-site.xml").write_text(f"<configuration>{site}</configuration>")
    (tmp_path / "setup.sql").write_text(f"""
        CREATE CATALOG hms WITH ('type' = 'hudi', 'mode' = 'hms', 'hive.conf.dir' = '{tmp_path}');
        CREATE CATALOG dfs WITH ('type' = 'hudi', 'catalog.path' = '{aglet.warehouse}');
        CREATE DATABASE dfs.d;""")
    script = """CREATE DATABASE hms.d; USE hms.d; DROP TABLE IF EXISTS t;
        CREATE TABLE t (id INT PRIMARY KEY) WITH ('connector' = 'hudi'); CREATE TABLE dfs.d.made LIKE t;
        INSERT INTO t VALUES (1); INSERT INTO dfs.d.made SELECT * FROM t; DELETE FROM t;"""
    assert "Aglet can run this script" in aglet.run("check", "-i", "setup.sql", sql=script).stderr
    assert not list(aglet.warehouse.iterdir())

    dfs = f"CREATE CATALOG dfs WITH ('type' = 'hudi', 'catalog.path' = '{aglet.warehouse}');"
    aglet.sql(dfs + "CREATE DATABASE dfs.d; CREATE TABLE dfs.d.old (id INT PRIMARY KEY) WITH ('connector' = 'hudi')")
    script = "SELECT idd FROM dfs.d.old; DROP TABLE dfs.d.old; CREATE VIEW dfs.d.v AS SELECT 1"
    found = aglet.run("check", "-i", "setup.sql", sql=script, check=False).stdout
    assert "did you mean `id`?" in found and "keeps no views; use CREATE TEMPORARY VIEW" in found
    assert aglet.query(dfs + "SHOW TABLES FROM dfs.d") == [{"table name": "old"}]


def test_the_examples_lack_only_their_catalogs_addresses(aglet):
    for example in (ROOT / "examples").glob("*.sql"):
        process = aglet.run("check", example, "--format", "json", check=False)
        refused = [row["message"] for row in process.rows if row["level"] == "REFUSED"]
        assert process.returncode == len(refused) and all("create catalog" in text.lower() for text in refused)


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("CREATE TEMPORARY SYSTEM FUNCTION f AS 'F' LANGUAGE JAVA", "CREATE FUNCTION `f`"),
        ("CREATE TABLE k (n INT) WITH ('connector' = 'pulsar'); SELECT * FROM k", "'pulsar' is not supported"),
        ("INSERT INTO t /*+ OPTIONS('cdc.enabled' = 'true') */ VALUES (2)", "'cdc.enabled' is not supported"),
        ("SELECT * FROM t /*+ OPTIONS('read.streaming.enabled' = 'true') */ ORDER BY n", "ORDER BY"),
    ],
)
def test_what_is_not_supported_is_refused_before_anything_runs(aglet, statement, message):
    first = "CREATE TABLE t (n INT PRIMARY KEY) WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/t');"
    assert message in aglet.error(f"{first} INSERT INTO t VALUES (1); {statement}")
    assert not list(aglet.warehouse.iterdir())
