"""The status server, the log and the exit statuses, held to what the jobs really did."""

import json
import re
import socket
import time
from datetime import datetime
from os import EX_TEMPFAIL
from pathlib import Path

import pytest

from tests.support.aglet import wait_until, with_clause
from tests.support.cdc import create_names, mirror, source
from tests.support.hudi_files import read_timeline
from tests.support.pipelines import Pipeline
from tests.support.status import ANNOUNCEMENT, HTTP, Page
from tests.support.tap import Tap
from tests.support.terminal import Terminal
from tools.peers.mysql import PASSWORD

OFTEN = "SET 'execution.checkpointing.interval' = '100ms';"
ENDLESS = f"""{OFTEN}
    CREATE TABLE ticks (id BIGINT) WITH ('connector' = 'datagen', 'rows-per-second' = '100');
    CREATE TABLE hole (id BIGINT) WITH ('connector' = 'blackhole');
    INSERT INTO hole SELECT * FROM ticks;"""


def hudi(options=None, columns="id BIGINT PRIMARY KEY NOT ENFORCED, name STRING", by=""):
    options = {"connector": "hudi", "path": "${WAREHOUSE}/t", **(options or {})}
    return f"CREATE TABLE t ({columns}) {by} {with_clause(options)};"


def log_of(process):
    return [json.loads(line) for line in process.stderr.splitlines()]


@pytest.fixture
def dead_port():
    """One that is ours, and refuses connections."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


def test_the_figures_of_a_mirror_are_those_of_mysql_the_table_and_the_kernel(aglet, mysql):
    def commit(statements):
        before = page.job("t")["commits"]
        mysql.sql(f"BEGIN; {statements}; COMMIT")
        job.wait_until(lambda: page.job("t")["commits"] > before)

    create_names(mysql, 1000)
    began = time.time()
    table = hudi({"table.type": "MERGE_ON_READ", "compaction.delta_commits": 4})
    job = aglet.start(
        *HTTP, "--log-format=json", sql=f"{OFTEN}{source(mysql)}{table}INSERT INTO t SELECT * FROM source"
    )
    page = Page.of(job)
    job.wait_until(lambda: page.job("t").get("phase") == "following")
    commit("UPDATE t SET name = 'new' WHERE id <= 30; INSERT INTO t VALUES (0, 'first')")
    commit("DELETE FROM t WHERE id > 993")
    time.sleep(0.5)

    metrics, process = page.metrics("t"), page.metrics()
    timeline = read_timeline(aglet.warehouse / "t")
    kinds = [
        metrics[f"aglet_rows_committed_total {kind}"] for kind in ("insert", "update_before", "update_after", "delete")
    ]
    assert kinds == [1001, 30, 30, 7] and metrics["aglet_rows_read_total"] == sum(kinds)
    assert metrics["aglet_commits_total"] == metrics["aglet_uncompacted_commits"] == len(timeline) == 3
    files = [file for file in (aglet.warehouse / "t").iterdir() if re.search(r"\.parquet|\.log\.", file.name)]
    assert metrics["aglet_committed_bytes_total"] == sum(file.stat().st_size for file in files)
    committed_at = metrics["aglet_last_commit_timestamp_seconds"]
    assert committed_at == pytest.approx(timeline[-1].path.stat().st_mtime, abs=2)
    job.wait_until(lambda: page.metrics("t")["aglet_checkpoint_timestamp_seconds"] > committed_at)
    job.wait_until(lambda: page.metrics("t")["aglet_lag_seconds"] < 0.5)
    assert metrics["aglet_phase following"] == process["aglet_healthy"] == 1 and page.get("/healthz") == "ok\n"
    resident = int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{job.pid}/status").read_text())[1]) * 1024
    assert process["process_resident_memory_bytes"] == pytest.approx(resident, rel=0.2)
    assert began <= process["process_start_time_seconds"] <= committed_at
    assert process["aglet_memory_budget_bytes"] == 2**30

    commit("DELETE FROM t WHERE id = 0")
    job.wait_until(lambda: page.job("t")["compaction"] == {"commits": 0, "plans": 0})
    *writes, compaction = read_timeline(aglet.warehouse / "t")
    assert (compaction.action, compaction.state) == ("commit", "completed")
    shown = json.loads(page.get("/history.json?job=1"))["commits"][::-1]
    logged = [line for line in log_of(job.stop()) if line.get("event") == "commit"]
    expected = list(zip([write.time for write in writes], [1000, 61, 7, 1], strict=True))
    for commits in (shown, logged):
        assert [(each["instant"], each["rows"]) for each in commits] == expected
    assert (logged[0]["level"], logged[0]["table"]) == ("info", "t")
    assert began < datetime.fromisoformat(logged[0]["time"]).timestamp() < time.time()


def test_an_outage_shows_in_health_and_lag_until_it_has_passed(aglet, mysql):
    create_names(mysql, 1)
    with Tap(mysql.server.port, "127.0.0.1") as tap:
        job = aglet.start(*HTTP, sql=mirror(mysql, options={"port": tap.uri.split(":")[-1]}))
        page = Page.of(job)
        job.wait_until(lambda: page.job("target").get("phase") == "following")
        tap.refusing = True
        tap.hang_up()
        lost_at = time.time()
        job.wait_until(lambda: page.status()["outages"])
        job.wait_until(lambda: page.request("/healthz")[0] == 503)
        assert time.time() - lost_at >= 4.9 and "MySQL at 127.0.0.1" in page.request("/healthz")[1]
        assert page.job("target")["lag_seconds"] == pytest.approx(time.time() - lost_at, abs=2)
        assert page.metrics()["aglet_healthy"] == 0 and PASSWORD not in page.get("/status.json")
        tap.refusing = False
        mysql.sql("DELETE FROM t")
        job.wait_until(lambda: page.metrics()["aglet_outages"] == 0 and page.job("target")["lag_seconds"] < 1)
        assert page.get("/healthz") == "ok\n"
        job.stop()


def test_rejects_and_a_failing_hive_sync_are_shown(aglet, dlf_service, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "a.json").write_text('{"id": 1, "p": "a"}\n{"id": "x"}\nnonsense\n')
    files = {"connector": "filesystem", "path": tmp_path / "in", "format": "json", "json.ignore-parse-errors": True}
    files |= {"source.monitor-interval": "100ms", "aglet.files.settle-time": 0, "aglet.rejects.path": tmp_path / "bad"}
    sync = {"hive_sync.enable": True, "hive_sync.db": dlf_service.database, "hive_sync.conf.dir": dlf_service.conf_dir}
    dlf_service.server.fail("NoPermission", "BatchCreatePartitions", times=2)
    table = hudi(sync, "id INT PRIMARY KEY NOT ENFORCED, p STRING", "PARTITIONED BY (p)")
    script = f"{OFTEN} CREATE TABLE f (id INT, p STRING) {with_clause(files)}; {table} INSERT INTO t SELECT * FROM f"
    job = aglet.start(*HTTP, sql=script)
    page = Page.of(job)
    job.wait_until(lambda: "aglet_hive_sync_state failing" in page.metrics("t"))
    job.wait_until(lambda: "aglet_hive_sync_state synced" in page.metrics("t"))
    assert list(dlf_service.partitions("t")) == [("a",)]
    shown = page.job("t")
    assert "NoPermission" in shown["last_error"]["message"] and shown["last_error"]["time"] < shown["hive_sync"]["time"]
    assert page.metrics("t")["aglet_rows_rejected_total"] == len((tmp_path / "bad").read_text().splitlines()) == 2
    assert shown["compaction"] is None
    job.stop()


def test_a_pipeline_shows_its_halted_table_and_counts_on_through_a_new_column(aglet, mysql):
    create_names(mysql, 10)
    mysql.sql("CREATE TABLE keyless (a INT)")
    names, keyless = f"{mysql.name}.t", f"{mysql.name}.keyless"
    job = Pipeline(aglet, mysql).start(*HTTP)
    page = Page.of(job)
    job.wait_until(lambda: [each["phase"] for each in page.status()["jobs"]] == ["halted", "following"])
    assert page.request("/healthz") == (503, f"{keyless} has halted\n")
    assert "has no primary key" in page.job(keyless)["last_error"]["message"]

    mysql.sql("ALTER TABLE keyless ADD PRIMARY KEY (a); ALTER TABLE t ADD c INT; INSERT INTO t VALUES (0, 'x', 1)")
    job.wait_until(lambda: page.job(names)["rows_committed"]["insert"] == 11 and page.status()["healthy"])
    assert "`c`" in job.stderr and page.job(names)["last_error"] is None
    job.stop()


def test_the_shell_shows_failures_without_their_secrets(aglet, mysql, tmp_path):
    create_names(mysql, 1)
    jdbc = {"connector": "jdbc", "table-name": "t", "url": f"jdbc:mysql://127.0.0.1:{mysql.server.port}/{mysql.name}"}
    sources = [
        mysql.cdc_options("t") | {"password": "hunter2"},
        jdbc | {"url": jdbc["url"] + "?user=root&password=hunter2"},
        {"connector": "hudi", "path": "s3://me:hunter2@bucket/t"},
    ]
    with Terminal(tmp_path, *HTTP) as shell:
        page = Page(shell.expect(ANNOUNCEMENT))
        shell.enter("CREATE TABLE hole (id BIGINT) WITH ('connector' = 'blackhole');\n", "`hole`")
        for number, options in enumerate(sources, 1):
            table = f"CREATE TABLE s{number} (id BIGINT PRIMARY KEY NOT ENFORCED) {with_clause(options)};"
            shell.enter(f"{table}\n", f"`s{number}`")
            shell.enter(f"INSERT INTO hole SELECT * FROM s{number};\n", rf"(?s)(\[ERROR\].*){{{number}}}")
        errors = [job["last_error"]["message"] for job in page.status()["jobs"]]
        assert len(errors) == 3 and "Access denied" in errors[0] and "Credentials do not belong" in errors[2]
        assert page.request("/healthz") == (503, "hole has failed\n")
        assert not [path for path in ("/status.json", "/history.json", "/metrics") if "hunter2" in page.get(path)]
        shell.enter("INSERT INTO hole VALUES (1);\n", "1 row")
        assert page.job("hole")["phase"] == "finished" and page.get("/healthz") == "ok\n"


def listening(process):
    """The addresses of its listening sockets, in the kernel's hexadecimal."""
    own = {str(link.readlink()) for link in Path(f"/proc/{process.pid}/fd").iterdir() if link.exists()}
    rows = [
        line.split() for file in Path(f"/proc/{process.pid}/net").glob("tcp*") for line in file.read_text().splitlines()
    ]
    return [row[1] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in own]


def test_the_server_is_off_by_default_and_else_read_only_and_for_loopback(aglet):
    job = aglet.start(sql=ENDLESS)
    job.wait_until(lambda: "in the background" in job.stderr)
    assert listening(job) == []
    job.stop()

    job = aglet.start(*HTTP, sql=ENDLESS)
    page = Page.of(job)
    job.wait_until(lambda: "in the background" in job.stderr)
    assert listening(job) == [f"0100007F:{page.port:04X}"]
    for host in ("localhost", "LOCALHOST:9", "127.0.0.1:9", "[::1]:9"):
        assert page.request("/", headers={"Host": host})[0] == 200
    for host in ("example.test", f"example.test:{page.port}", "localhost.example.test", "127.0.0.1.example.test"):
        assert page.request("/status.json", headers={"Host": host})[0] == 403
    assert page.request("/healthz", "HEAD") == (200, "")
    assert [page.request("/", method)[0] for method in ("POST", "PUT", "DELETE")] == [405] * 3
    assert [page.request(path)[0] for path in ("/script.sql", "/history.json?job=9")] == [404] * 2

    second = aglet.run("--http", page.port, sql=hudi() + "INSERT INTO t VALUES (1, 'a')", check=False)
    assert (second.returncode, "Address already in use" in second.stderr) == (1, True)
    assert not list(aglet.warehouse.iterdir())
    with socket.create_connection(("127.0.0.1", page.port)):  # as a browser keeps one ready
        job.stop()
    aglet.run("--http", f"localhost:{page.port}", "-e", "SELECT 1")
    refused = aglet.run("--http", "localhost", "-e", "SELECT 1", check=False)
    assert (refused.returncode, "expected PORT or HOST:PORT" in refused.stderr) == (2, True)


def test_a_server_for_the_network_answers_under_any_name(aglet):
    job = aglet.start("--http", "0.0.0.0:0", sql=ENDLESS)
    assert Page.of(job).request("/healthz", headers={"Host": "example.test"}) == (200, "ok\n")
    job.stop()


def test_log_levels_and_json_lines(aglet):
    script = hudi({"table.typ": "x"}) + "INSERT INTO t VALUES (1, 'a');"
    levels = [
        re.findall(r"(?m)^\[(\w+)\]", aglet.sql(script, *flags).stderr) for flags in ([], ["--log-level=warning"])
    ]
    assert {"INFO", "WARNING"} <= set(levels[0]) and levels[1] == ["WARNING"]
    assert aglet.sql(script, "--log-level=error").stderr == ""
    (error,) = log_of(aglet.sql("SELECT\n`no\nsuch`", "--log-format=json", check=False))
    assert error["level"] == "error" and "\n" in error["message"]
    (line,) = log_of(aglet.run("compact", aglet.warehouse / "missing", "--log-format=json", check=False))
    assert "there is no Hudi table" in line["message"]


def test_a_server_that_is_away_has_an_exit_status_of_its_own(aglet, mysql, dead_port):
    address = f"127.0.0.1:{dead_port}"
    s3 = {"s3.endpoint": f"http://{address}", "s3.access-key": "id", "s3.secret-key": "secret"}
    kafka = {"connector": "kafka", "topic": "t", "format": "json", "scan.startup.mode": "earliest-offset"}
    dlf = {"type": "dlf", "dlf.endpoint": f"http://{address}", "access.key.id": "id", "access.key.secret": "secret"}
    sources = [
        mysql.cdc_options("t") | {"port": dead_port, "connect.timeout": "1s"},
        {"connector": "jdbc", "url": f"jdbc:mysql://{address}/d", "table-name": "t", "username": "u", "password": "p"},
        kafka | {"properties.bootstrap.servers": address},
        {"connector": "hudi", "path": "s3://bucket/t", **s3},
        {"connector": "hudi", "path": f"hdfs://{address}/t", "hadoop.dfs.namenode.http-address": address},
    ]
    scripts = [f"CREATE TABLE s (id BIGINT) {with_clause(options)}; SELECT * FROM s" for options in sources]
    scripts += [
        hudi({"hive_sync.enable": True, "hive_sync.metastore.uris": f"thrift://{address}"})
        + "INSERT INTO t VALUES (1, 'a')",
        f"CREATE CATALOG c {with_clause(dlf)}; USE CATALOG c; SHOW TABLES",
    ]
    runs = [aglet.start(sql=script) for script in scripts]
    runs.append(aglet.start("compact", "s3://bucket/t", *(f"-D{key}={value}" for key, value in s3.items())))
    runs.append(Pipeline(aglet, mysql, source={"port": dead_port, "connect.timeout": "1s"}).start())
    for run in runs:
        assert run.wait(check=False).returncode == EX_TEMPFAIL and address in run.stderr, run.stderr


def test_an_outage_that_outlasts_a_job_is_told_from_a_wrong_password(aglet, mysql):
    create_names(mysql, 1)
    assert aglet.sql(mirror(mysql, options={"password": "wrong"}), check=False).returncode == 1
    with Tap(mysql.server.port, "127.0.0.1") as tap:
        job = aglet.start(sql=mirror(mysql, options={"port": tap.uri.split(":")[-1], "connect.timeout": "1s"}))
        wait_until(lambda: "in the background" in job.stderr)
        tap.refusing = True
        tap.hang_up()
        assert job.wait(check=False).returncode == EX_TEMPFAIL, job.stderr
