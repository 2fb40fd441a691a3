"""Jobs, services, errors and messages."""

import logging
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest

import aglet

SLOW = """CREATE TABLE slow (id BIGINT, name STRING)
          WITH ('connector' = 'datagen', 'rows-per-second' = '100', 'number-of-rows' = '100000');"""


@pytest.fixture
def deaf_port():
    """Ours, and nothing listens on it."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def count(lake):
    return lake.query("SELECT count(*) FROM t").to_arrow()[0][0].as_py()


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return value


def test_an_endless_insert_is_a_job_that_commits_when_stopped(lake):
    job = lake.sql("INSERT INTO t SELECT * FROM ticks")
    assert isinstance(job, aglet.Job) and not job.wait(0.05) and len(lake.jobs()) == 1
    first = job.progress
    assert not first.done
    wait_until(lambda: job.progress.stage == "live" and job.progress.rows_committed > first.rows_committed)
    job.stop()
    assert job.wait() and job.progress.done and not lake.jobs()
    assert job.progress.rows_read == job.progress.rows_committed == count(lake)


def test_until_caught_up_leaves_nothing_running(lake):
    lake.sql("INSERT INTO t VALUES (1, 'a'), (2, 'b')")
    with aglet.connect({"aglet.threads": 1}, until_caught_up=True) as task:
        result = task.query("""
            CREATE TABLE t (id BIGINT PRIMARY KEY NOT ENFORCED, name STRING) WITH ('connector' = 'hudi', 'path' = 't',
              'table.type' = 'MERGE_ON_READ', 'read.streaming.enabled' = 'true', 'read.start-commit' = 'earliest');
            SELECT count(*) AS op FROM t""")
        assert result.progress.done
    assert result.changelog and result.to_arrow().to_pylist()[-1] == {"_op": "+I", "op": 2}


def test_an_endless_query_is_a_changelog_until_it_is_stopped(lake):
    limited = lake.query("SELECT id FROM ticks LIMIT 5").to_arrow()
    assert limited["op"].to_pylist() == ["+I"] * 5
    result = lake.query("SELECT name FROM ticks")
    seen = len(next(iter(result))) + len(next(iter(result)))
    assert not result.wait(0.01) and lake.query("SELECT 1 AS free").columns == ["free"]
    lake.close()
    assert seen + len(result.to_arrow()) == result.progress.rows_written


def test_a_job_that_fails_is_logged_and_raises_and_stops_only_its_own_script(lake, caplog, tmp_path):
    (tmp_path / "in").mkdir()
    other = lake.sql("CREATE TABLE void WITH ('connector' = 'blackhole') AS SELECT * FROM ticks")
    job = lake.sql("""
        CREATE TABLE files (id BIGINT, name STRING)
        WITH ('connector' = 'filesystem', 'path' = 'in', 'format' = 'json', 'source.monitor-interval' = '20ms');
        INSERT INTO t SELECT * FROM ticks;
        INSERT INTO void SELECT * FROM files""")
    (tmp_path / "bad").write_bytes(b'{"id": "\xff"}\n')
    (tmp_path / "bad").rename(tmp_path / "in" / "bad.json")
    (record,) = wait_until(lambda: [record for record in caplog.records if record.levelno == logging.ERROR])
    with pytest.raises(aglet.InvalidError, match="line 5: INSERT INTO `void`.*bad.json") as caught:
        job.wait()
    assert str(caught.value) in record.getMessage()
    assert job.progress.done and not other.progress.done


def test_a_script_that_fails_stops_the_jobs_that_it_started(lake):
    with pytest.raises(aglet.InvalidError, match="line 2"):
        lake.sql("INSERT INTO t SELECT * FROM ticks;\nSELECT 1 / (id - id) FROM t")
    assert not lake.jobs() and count(lake) > 0


def test_another_thread_runs_meanwhile_and_can_stop_a_bounded_insert(lake):
    with ThreadPoolExecutor() as pool:
        call = pool.submit(lake.sql, SLOW + "INSERT INTO t SELECT * FROM slow")
        (job,) = wait_until(lake.jobs)
        wait_until(lambda: job.progress.rows_read)
        with pytest.raises(aglet.CancelledError):
            job.stop()
        with pytest.raises(aglet.CancelledError, match="nothing was committed"):
            call.result()
    assert count(lake) == 0


def test_threads_share_a_connection(lake):
    def upsert(i):
        lake.register(f"given{i}", pa.table({"id": [i], "name": [threading.current_thread().name]}))
        return lake.sql(f"INSERT INTO t SELECT * FROM given{i}").progress.rows_committed

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(upsert, range(8))) == [1] * 8
    assert count(lake) == 8


def test_each_kind_of_error_has_its_exception(lake, tmp_path, deaf_port):
    lake.sql("INSERT INTO t VALUES (1, 'a')")
    next((tmp_path / "t").glob("*.parquet")).write_bytes(b"damaged")
    away = f"""
        CREATE TABLE away (id INT PRIMARY KEY NOT ENFORCED) WITH ('connector' = 'mysql-cdc', 'hostname' = '127.0.0.1',
          'port' = '{deaf_port}', 'username' = 'u', 'password' = 'p', 'database-name' = 'd', 'table-name' = 't');"""
    for kind, script in {
        aglet.InvalidError: "SELECT nothing FROM t",
        aglet.UnsupportedError: "CREATE FUNCTION f AS 'org.example.F'",
        aglet.NotFoundError: "DROP TABLE missing",
        aglet.AlreadyExistsError: "CREATE TABLE t (other INT)",
        aglet.InputOutputError: "SELECT * FROM t",
        aglet.OutageError: away + "SELECT * FROM away",
    }.items():
        with pytest.raises(aglet.Error, match="^line ") as caught:
            lake.sql(script)
        assert caught.type is kind
    with pytest.raises(aglet.InvalidError, match="aglet.memory"):
        aglet.connect({"aglet.memory": "plenty"})
    with pytest.raises(TypeError, match="'aglet.memory'"):
        aglet.connect({"aglet.memory": None})
    with pytest.raises(aglet.InvalidError, match="gives no rows"):
        lake.query("QUIT")
    assert lake.query("SHOW TABLES").to_arrow()[0].to_pylist() == ["away", "t", "ticks"]
    lake.close()
    with pytest.raises(aglet.InvalidError, match="closed"):
        lake.sql("SELECT 1")


def test_losing_to_another_writer_is_a_conflict(lake):
    lake.sql("CREATE TABLE log (id INT) WITH ('connector' = 'hudi', 'path' = 'log', 'write.operation' = 'insert')")
    lake.sql("INSERT INTO log VALUES (2); INSERT INTO log VALUES (1)")
    # A clustering whose tasks nobody runs stays under way.
    fleet = aglet._native.Fleet(1, 0)
    with ThreadPoolExecutor() as pool:
        clustering = pool.submit(fleet.take_on(aglet._native.Table("log", {}, {})).cluster, True)
        clustering.add_done_callback(lambda _: fleet.close())
        try:
            assert fleet.next_request()
            with pytest.raises(aglet.ConflictError, match="cannot be changed until it is done"):
                lake.reset("log", empty=True)
        finally:
            fleet.close()
    assert isinstance(clustering.exception(), aglet.CancelledError)
    assert lake.query("SELECT * FROM log").to_arrow().num_rows == 2


def test_messages_are_logged_before_the_call_returns(lake, caplog):
    caplog.set_level(logging.INFO, "aglet")
    lake.sql("INSERT INTO t /*+ OPTIONS('table.typ%s' = 'x') */ VALUES (1, 'a')")
    logged = {(record.name, record.levelname): record.getMessage() for record in caplog.records}
    assert "'table.typ%s'" in logged["aglet", "WARNING"] and "1 row" in logged["aglet", "INFO"]


def test_the_services(lake, tmp_path, deaf_port):
    def files(table, pattern):
        return len(list((tmp_path / table).glob(pattern)))

    lake.sql("INSERT INTO t VALUES (1, 'a'); INSERT INTO t VALUES (1, 'b')")
    assert not lake.compact("t", schedule=False) and files("t", "*.parquet") == 1
    assert lake.compact(tmp_path / "t") and files("t", "*.parquet") == 2
    latest = {"clean.policy": "KEEP_LATEST_FILE_VERSIONS", "clean.retain_file_versions": 1}
    assert not lake.clean("t", latest)
    assert lake.clean("t", latest | {"aglet.clean.min-retention": 0}) and files("t", "*.parquet") == 1

    lake.sql("CREATE TABLE log (id INT) WITH ('connector' = 'hudi', 'path' = 'log', 'write.operation' = 'insert')")
    lake.sql("INSERT INTO log VALUES (2); INSERT INTO log VALUES (1)")
    assert lake.cluster("log", {"clustering.plan.strategy.sort.columns": "id"})
    assert lake.query("SELECT * FROM log").to_arrow()["id"].to_pylist() == [1, 2]

    lake.sql("INSERT INTO t SELECT * FROM ticks").stop()
    assert len(lake.inspect("t")["positions"]) == 1
    assert lake.reset("t") and not lake.inspect("t")["positions"] and count(lake) > 0
    assert lake.reset("t", empty=True) and count(lake) == 0
    with pytest.raises(aglet.OutageError, match=str(deaf_port)):
        lake.sync("t", {"hive_sync.metastore.uris": f"thrift://127.0.0.1:{deaf_port}"})
    with pytest.raises(aglet.NotFoundError, match="nowhere"):
        lake.compact("nowhere")
