"""aglet verify: by itself, against MySQL, and repairing."""

import re
import shutil

import pytest

from tests.support.aglet import with_clause
from tests.support.cdc import BATCH, create_names, mirror, mirrored, source, target
from tests.support.chaos import Mirror, create_accounts, is_whole, sealed_writes, tuples
from tests.support.fronts import s3_error
from tests.support.hudi_table import COW, MOR, NO_RETENTION, SHORT_TIMELINE, HudiTable, every_layout
from tests.support.pipelines import Pipeline
from tools.peers.mysql import PASSWORD

HARM = """DELETE FROM target WHERE id = 1; UPDATE target SET name = 'two
    lines' WHERE id = 2; INSERT INTO target VALUES (999999, 'ghost');"""
APPEND = "INSERT INTO target /*+ OPTIONS('write.operation' = 'insert') */"


def verify(aglet, *flags, status, path=None, sql=None):
    """The findings without the notes, and the summary."""
    run = aglet.run("verify", path or aglet.warehouse / "target", "--format", "json", *flags, sql=sql, check=False)
    assert run.returncode == status, run.stdout + run.stderr
    return [line for line in run.rows[:-1] if line["kind"] != "note"], run.rows[-1]


def keys(findings):
    return [(line["kind"], int(line["key"])) for line in findings]


def files_of(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


@every_layout
def test_a_table_by_itself(aglet, layout):
    table = HudiTable(aglet, layout, name="target")
    table.write([(1, "a", "x"), (2, "b", "y")], [(2, "c", "y")])
    before = files_of(table.path)
    assert table.command("verify").stdout.endswith(" files. The table is sound.\n")
    assert files_of(table.path) == before

    (file,) = (table.path / "x").glob("*.parquet")
    shutil.copy(file, table.path / "y")
    assert verify(aglet, "--unique-in", "table", status=1)[1]["counts"] == {"doubled": 1, "misplaced": 1, "stray": 1}
    (table.path / "y" / file.name).unlink()
    content = file.read_bytes()
    file.write_bytes(content[:20] + bytes(40) + content[60:])
    ((finding,), _) = verify(aglet, status=1)
    assert finding["kind"] == "damaged" and file.name in finding["message"]


def test_a_commit_that_admits_to_failed_rows_is_named(aglet):
    table = HudiTable(aglet, {"hoodie.write.table.version": 6})
    table.write([(1, "a", "x")], [(2, "b", "x")])
    assert "failed to write" not in table.command("verify").stdout
    first = min((table.path / ".hoodie").glob("*.commit"))
    first.write_text(re.sub(r'("totalWriteErrors"\s*:\s*)0', r"\g<1>113", first.read_text()))
    assert f"failed to write some: {first.stem}\n" in table.command("verify").stdout


def test_rows_in_the_wrong_bucket_and_lost_state(aglet, mysql):
    table = HudiTable(aglet, {"index.type": "BUCKET", "hoodie.bucket.index.num.buckets": 2})
    table.write([(key, "a", "x") for key in range(10)])
    properties = table.path / ".hoodie" / "hoodie.properties"
    properties.write_text(properties.read_text().replace("num.buckets=2", "num.buckets=3"))
    assert "belongs in bucket" in verify(aglet, status=1, path=table.path)[0][0]["message"]

    create_names(mysql, 10)
    aglet.sql(f"{source(mysql)} {target()} INSERT INTO target SELECT id / 2, max(name) FROM source GROUP BY id / 2;")
    verify(aglet, status=0)
    next(aglet.warehouse.glob("target/.hoodie/.aux/aglet/state/*/*.parquet")).unlink()
    assert verify(aglet, status=1)[1]["counts"] == {"damaged": 1}


def test_a_job_that_cleans_and_archives_raises_no_alarm(aglet):
    table = HudiTable(aglet, {"table.type": MOR} | NO_RETENTION | SHORT_TIMELINE)
    job = table.start_job(interval="20ms", id_min=0, id_max=300, p_max=2)
    job.wait_until(lambda: "committed" in job.stderr)
    statuses = [table.command("verify", "--unique-in", "table", check=False) for _ in range(15)]
    assert not [run.stdout for run in statuses if run.returncode != 0 and "cleaned away" not in run.stderr]
    assert any(run.returncode == 0 for run in statuses)


def test_a_store_that_fails_is_not_damage(aglet, store):
    place = store("s3", proxied=True)
    aglet.sql(f"CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED) {place.table()}; INSERT INTO t VALUES (1);")
    verify(aglet, *place.flags, status=0, path=f"{place.path}/t")
    place.proxy.meddle = lambda request, send: s3_error(403, "AccessDenied") if ".parquet" in request.path else send()
    assert verify(aglet, *place.flags, status=2, path=f"{place.path}/t")[1]["verdict"] == "unchecked"
    assert "no Hudi table" in verify(aglet, status=2)[1]["error"]


@pytest.mark.parametrize("table_type", [COW, MOR])
def test_differences_are_listed_and_repaired_while_the_job_is_stopped(aglet, mysql, table_type):
    create_names(mysql, 20_000)
    script = mirror(mysql, table_type)
    aglet.sql(script)
    at_position = mirrored(aglet, table_type)
    aglet.sql(f"{target(table_type)} {HARM} {APPEND} VALUES (3, 'test3'), (4, 'old'), (4, 'older');")
    mysql.sql("""UPDATE t SET name = 'later' WHERE id IN (2, 4, 10); DELETE FROM t WHERE id IN (1, 11);
        INSERT INTO t VALUES (999999, 'ghost'), (50000, 'new'); UPDATE t SET id = 60000 WHERE id = 12""")

    before = files_of(aglet.warehouse)
    run = aglet.run("verify", aglet.warehouse / "target", sql=script, check=False)
    assert (run.returncode, files_of(aglet.warehouse)) == (1, before)
    assert run.stdout.splitlines()[:5] == [
        "[MISSING] key 1 is only in the source",
        "[EXTRA] key 999999 is only in the table",
        r"[DIFFERENT] key 2: name is two\n    lines in the table, test2 in the source",
        "[DOUBLED] key 3 has 2 rows",
        "[DOUBLED] key 4 has 3 rows",
    ]
    assert verify(aglet, "--repair", status=0, sql=script)[1]["repaired"] == 5
    assert mirrored(aglet, table_type) == at_position
    assert verify(aglet, status=0, sql=script)[0] == []
    aglet.sql(script)
    assert mirrored(aglet, table_type) == mysql.sql("SELECT * FROM t ORDER BY id")


def test_more_differences_than_fit_in_memory(aglet, mysql):
    create_names(mysql, 200_000)
    aglet.sql(script := mirror(mysql))
    aglet.sql(f"{target()} DELETE FROM target WHERE id % 2 = 0; UPDATE target SET name = NULL WHERE id % 4 = 1;")
    findings, summary = verify(aglet, "--memory", "16mb", "--limit", 3, status=1, sql=script)
    assert (len(findings), summary["counts"]) == (6, {"missing": 100_000, "different": 50_000})
    verify(aglet, "--memory", "16mb", "--repair", status=0, sql=script)
    assert mirrored(aglet) == mysql.sql("SELECT * FROM t ORDER BY id")


def test_the_inserts_own_projection_and_filter_count(aglet, mysql):
    create_names(mysql, 30)
    columns = "id BIGINT PRIMARY KEY NOT ENFORCED, tags MAP<STRING, ARRAY<STRING>>, seen TIMESTAMP(3), op TIMESTAMP(3)"
    declared = "id BIGINT PRIMARY KEY NOT ENFORCED, name STRING, op TIMESTAMP_LTZ(3) METADATA FROM 'op_ts'"
    script = f"""{source(mysql, declared)}
        {target(MOR, columns)}
        CREATE TABLE other (id INT) {with_clause({"connector": "hudi", "path": "${WAREHOUSE}/other"})};
        CREATE VIEW wanted AS SELECT * FROM source WHERE name <> 'hidden';
        INSERT INTO target SELECT id, MAP['z', ARRAY[name], 'a', ARRAY[UPPER(name)]], LOCALTIMESTAMP, op FROM wanted;"""
    mysql.sql("UPDATE t SET name = 'hidden' WHERE id < 5")
    aglet.sql(script)
    mysql.sql("UPDATE t SET name = 'changed' WHERE id IN (1, 6)")
    aglet.sql(script)
    mysql.sql("UPDATE t SET name = 'shown' WHERE id = 2; UPDATE t SET name = 'hidden' WHERE id = 7")
    mysql.sql(
        "SET sql_log_bin = 0; UPDATE t SET name = ELT(FIELD(id, 3, 8, 9), 'x', 'hidden', 'y') WHERE id IN (3, 8, 9)"
    )
    findings, _ = verify(aglet, status=1, sql=script + "INSERT INTO other VALUES (1);")
    assert keys(findings) == [("missing", 3), ("extra", 8), ("different", 9)]
    assert [column["name"] for column in findings[2]["columns"]] == ["tags"]
    assert not (aglet.warehouse / "other").exists()


def test_what_cannot_be_compared_is_refused_by_name(aglet, mysql):
    create_names(mysql, 3)
    aglet.sql(mirror(mysql))
    for statements, reason in {
        "INSERT INTO target SELECT id, max(name) FROM source GROUP BY id, name": "GROUP BY",
        "INSERT INTO target SELECT a.* FROM source a JOIN source b ON a.id = b.id": "a join",
        "INSERT INTO target SELECT * FROM source WHERE RAND() < 0.5": "its WHERE depends",
        "INSERT INTO target SELECT id / 2, name FROM source": "PRIMARY KEY unchanged",
        "INSERT INTO target SELECT * FROM source WHERE id > 1": "another source, WHERE or key",
        "INSERT INTO target SELECT * FROM source; INSERT INTO target VALUES (9, '')": "several statements",
        "SELECT 1": "no INSERT into",
    }.items():
        assert (
            reason in verify(aglet, "--repair", status=2, sql=f"{source(mysql)} {target()} {statements};")[1]["error"]
        )
    assert "needs the job's script" in verify(aglet, "--repair", status=2)[1]["error"]

    aglet.sql(f"{source(mysql)} {target()} INSERT INTO target SELECT id + 100, name FROM source;")
    assert "other INSERTs" in verify(aglet, "--repair", status=1, sql=mirror(mysql))[1]["error"]
    assert len(mirrored(aglet)) == 6


def test_an_unfinished_first_load_is_refused(aglet, mysql):
    create_names(mysql, 50_000)
    job = aglet.start(sql=(script := mirror(mysql, options={"aglet.snapshot.chunk-rows": 1})))
    job.wait_until(lambda: "committed" in job.stderr)
    job.stop()
    assert "first load is not complete" in verify(aglet, "--repair", status=2, sql=script)[1]["error"]


def test_a_pipelines_table_is_compared_at_the_pipelines_position(aglet, mysql, monkeypatch):
    create_names(mysql, 10)
    monkeypatch.setenv("MYSQL_PASSWORD", PASSWORD)
    pipeline = Pipeline(aglet, mysql, source={"password": "${env:MYSQL_PASSWORD}"})
    path = aglet.warehouse / mysql.name / "t"
    pipeline.catch_up()
    mysql.sql("DELETE FROM t WHERE id = 1; SET sql_log_bin = 0; DELETE FROM t WHERE id = 2")
    script = pipeline.start("--sql").wait().stdout
    assert keys(verify(aglet, "--repair", status=0, path=path, sql=script)[0]) == [("extra", 2)]
    pipeline.catch_up()
    assert not pipeline.differing("t")


def test_a_table_that_is_loaded_once(aglet, mysql):
    create_names(mysql, 10)
    mysql.sql(f"CREATE USER {mysql.name} IDENTIFIED BY 'abc123'; GRANT SELECT ON t TO {mysql.name}")
    for number, user in enumerate(["root", mysql.name]):
        aglet.sql(script := BATCH + mirror(mysql, options={"username": user}))
        mysql.sql(f"DELETE FROM t WHERE id = {number + 1}")
        assert keys(verify(aglet, "--repair", status=0, sql=script)[0]) == [("extra", number + 1)]
        assert mirrored(aglet) == mysql.sql("SELECT * FROM t ORDER BY id")


@pytest.mark.parametrize("way", ["repair before the job", "repair after the job", "empty"])
def test_the_ways_on_after_a_reset(aglet, mysql, way):
    create_names(mysql, 100)
    aglet.sql(script := mirror(mysql))
    mysql.sql("TRUNCATE t; INSERT INTO t VALUES (1, 'only'), (500, 'these')")
    aglet.run("reset", aglet.warehouse / "target", *["--empty"] * (way == "empty"))
    if way == "repair after the job":
        aglet.sql(script)
    if way != "empty":
        assert verify(aglet, "--repair", status=0, sql=script)[1]["counts"]["extra"] == 99
    mysql.sql("INSERT INTO t VALUES (2, 'too')")
    assert f"committed {'3 rows' if way == 'empty' else '1 row'}" in aglet.sql(script).stderr
    assert mirrored(aglet) == mysql.sql("SELECT * FROM t ORDER BY id")


@pytest.mark.parametrize(
    "options",
    [
        {"table.type": COW, "index.global.enabled": False},
        {"table.type": MOR, "compaction.delta_commits": 2},
        {"table.type": MOR, "hoodie.write.table.version": 9, "index.type": "BUCKET"},
        {"table.type": MOR, "changelog.enabled": True},
    ],
    ids=["partition-index", "compacting", "buckets", "changelog"],
)
def test_a_repair_beside_the_job_leaves_mysqls_rows_of_one_moment(aglet, mysql, options):
    create_accounts(mysql)
    job = Mirror(aglet, mysql, 0, options)
    everything = job.target + "SELECT * FROM target;"
    with sealed_writes(mysql, 0):
        for _ in range(2):
            job.terminate()
            copies = ", ".join(f"({key}, 'stale', 0)" for key in range(1, 20))
            aglet.sql(f"{job.target} DELETE FROM target WHERE id IN (2, 3, 4, 50); {APPEND} VALUES {copies};")
            job.go_on()
            assert not is_whole(tuples(aglet.query(everything)))
            assert verify(aglet, "--repair", status=0, sql=job.script)[1]["repaired"] > 1
            assert is_whole(tuples(aglet.query(everything)))
            job.go_on()
            job.verify()
    job.terminate()
    aglet.sql(job.script)
    assert tuples(aglet.query(everything)) == mysql.sql("SELECT * FROM t ORDER BY id")


@pytest.mark.parametrize("changelog", [False, True])
def test_a_streaming_reader_follows_a_repair(aglet, mysql, changelog):
    create_names(mysql, 10)
    script = mirror(mysql).replace("'table.type'", f"'changelog.enabled' = '{changelog}', 'table.type'")
    follow = f"""{target()} {target(path="${WAREHOUSE}/copy").replace("target", "copy")} INSERT INTO copy SELECT *
        FROM target /*+ OPTIONS('read.streaming.enabled' = 'true', 'read.start-commit' = 'earliest') */;"""
    aglet.sql(script + follow.removeprefix(target()))
    mysql.sql("SET sql_log_bin = 0; UPDATE t SET id = 77 WHERE id = 1; UPDATE t SET name = 'x' WHERE id = 2")
    verify(aglet, "--repair", status=0, sql=script)
    copied = aglet.query(follow + "SELECT * FROM copy;")
    assert sorted(tuple(row.values()) for row in copied) == mysql.sql("SELECT * FROM t ORDER BY id")
