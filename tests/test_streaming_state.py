"""Operators' state is saved with each commit: what that stores, and what happens when it no longer fits."""

import shutil

import pytest

from tests.support.aglet import with_clause
from tests.support.cdc import create_names, numbers, source

COUNTS = "SELECT MOD(id, 3), COUNT(*) FROM source GROUP BY MOD(id, 3)"


def hudi(name, columns, **options):
    options = {"connector": "hudi", "path": f"${{WAREHOUSE}}/{name}", **options}
    return f"CREATE TABLE {name} ({columns}) {with_clause(options)};"


TARGET = hudi("target", "k BIGINT PRIMARY KEY NOT ENFORCED, n BIGINT")


def run(aglet, mysql, query=COUNTS, before="", **how):
    return aglet.sql(f"{before} {source(mysql)} {TARGET} INSERT INTO target {query};", **how)


def counts(aglet, table=TARGET):
    return dict(row.values() for row in aglet.query(f"{table} SELECT * FROM target;"))


def state_files(aglet):
    return sorted(aglet.warehouse.glob("target/.hoodie/.aux/aglet/state/*/*"))


def test_state_survives_cosmetic_edits_and_a_move_of_the_table(aglet, mysql, tmp_path):
    create_names(mysql, 9)
    run(aglet, mysql)
    mysql.sql("DELETE FROM t WHERE id IN (3, 6)")
    moved = shutil.move(aglet.warehouse / "target", tmp_path / "moved")
    table = TARGET.replace("${WAREHOUSE}/target", str(moved))
    edited = "select mod(s.id,3) as k, count(*) rows_ /* again */ from source s group by mod(s.id, 3)"
    assert "committed 2 rows" in aglet.sql(f"{source(mysql)} {table} INSERT INTO target {edited};").stderr
    assert counts(aglet, table) == {0: 1, 1: 3, 2: 3}


@pytest.mark.parametrize(
    "edited",
    [COUNTS.replace("COUNT(*)", "SUM(id)"), COUNTS.replace("GROUP", "WHERE id > 1 GROUP"), "SELECT id, id FROM source"],
)
def test_a_query_that_no_longer_fits_is_refused_with_the_way_out(aglet, mysql, edited):
    create_names(mysql, 9)
    run(aglet, mysql)
    refused = run(aglet, mysql, edited, check=False)
    assert refused.returncode == 1 and "does not fit" in refused.stderr and "aglet reset" in refused.stderr
    assert counts(aglet) == {0: 3, 1: 3, 2: 3}

    aglet.run("reset", aglet.warehouse / "target")
    assert state_files(aglet) == []
    run(aglet, mysql, edited)
    assert counts(aglet)[1] != 3


def test_two_queries_over_one_source_fill_one_table(aglet, mysql):
    create_names(mysql, 9)
    total = "SELECT -1, COUNT(*) FROM source"
    both = f"{COUNTS}; INSERT INTO target {total}"
    run(aglet, mysql, both)
    mysql.sql("DELETE FROM t WHERE id = 1")
    run(aglet, mysql, both)
    assert counts(aglet) == {-1: 8, 0: 3, 1: 2, 2: 3}
    run(aglet, mysql, "SELECT -2, MAX(id) FROM source", "SET 'execution.savepoint.ignore-unclaimed-state' = 'true';")
    assert counts(aglet)[-2] == 9


@pytest.mark.parametrize("damage", ["removed", "cut short", "changed"])
def test_damaged_state_is_an_error_that_names_the_file(aglet, mysql, damage):
    create_names(mysql, 300)
    run(aglet, mysql, "SELECT id, COUNT(*) FROM source GROUP BY id")
    (file,) = state_files(aglet)
    content = file.read_bytes()
    if damage == "removed":
        file.unlink()
    else:
        file.write_bytes(
            content[:-9] if damage == "cut short" else content[:300] + bytes([content[300] ^ 1]) + content[301:]
        )
    failed = run(aglet, mysql, "SELECT id, COUNT(*) FROM source GROUP BY id", check=False)
    assert failed.returncode == 1 and file.name in failed.stderr and "aglet reset" in failed.stderr


def test_many_commits_leave_few_state_files_and_no_leftovers(aglet, mysql):
    create_names(mysql, 9)
    run(aglet, mysql)
    leftover = state_files(aglet)[0].with_name("0000000099-0123456789abcdef.parquet")
    leftover.touch()
    script = f"SET 'execution.checkpointing.interval' = '10ms'; {source(mysql)} {TARGET} INSERT INTO target {COUNTS};"
    process = aglet.start(sql=script)
    for commit in range(1, 61):
        mysql.sql(f"INSERT INTO t VALUES ({100 * commit * 3}, '')")
        process.wait_until(lambda commit=commit: process.stderr.count("committed") >= commit)
    process.kill()
    assert len(state_files(aglet)) < 35 and not leftover.exists()
    mysql.sql("DELETE FROM t WHERE id = 3")
    run(aglet, mysql)
    assert counts(aglet) == {0: 62, 1: 3, 2: 3}


def test_a_large_state_is_saved_in_several_files_and_comes_back_whole(aglet):
    keys, columns = 1_000_000, "id BIGINT PRIMARY KEY NOT ENFORCED, v STRING"
    streamed = hudi("facts", columns, **{"read.streaming.enabled": "true", "read.start-commit": "earliest"})
    job = f"""{streamed} {TARGET}
        INSERT INTO target SELECT MOD(id, {keys}), COUNT(DISTINCT v) FROM facts GROUP BY MOD(id, {keys});"""
    for first, threads in ((0, 3), (keys, 1)):
        aglet.sql(f"""CREATE TABLE numbers (n BIGINT) WITH ('connector' = 'datagen', 'rows-per-second' = '1000000000',
            'fields.n.kind' = 'sequence', 'fields.n.start' = '{first}', 'fields.n.end' = '{first + keys - 1}');
            {hudi("facts", columns)}
            INSERT INTO facts SELECT n, 'a value of its own: ' || CAST(n AS STRING) FROM numbers;""")
        aglet.sql(f"SET 'aglet.threads' = '{threads}'; {job}")
    saves = [file.name.split("-")[0] for file in state_files(aglet)]
    assert max(map(saves.count, saves)) == 3
    assert aglet.query(f"{TARGET} SELECT n, COUNT(*) AS c FROM target GROUP BY n;") == [{"n": 2, "c": keys}]


@pytest.mark.parametrize("materialize", ["NONE", "FORCE"])
def test_a_large_backlog_that_moves_rows_between_join_keys_ends_as_mysql_joins_them(aglet, mysql, materialize):
    mysql.sql(f"""
        CREATE TABLE t (id BIGINT PRIMARY KEY, k BIGINT); CREATE TABLE u (k BIGINT PRIMARY KEY, n BIGINT);
        INSERT INTO t SELECT n, n % 5000 FROM ({numbers(60_000)}) numbers;
        INSERT INTO u SELECT n - 1, n FROM ({numbers(4500)}) numbers""")
    query = "SELECT id, n FROM {} t JOIN u ON t.k = u.k"
    script = f"""SET 'aglet.threads' = '4'; SET 'table.exec.source.cdc-events-duplicate' = 'true';
        SET 'table.exec.sink.upsert-materialize' = '{materialize}';
        {source(mysql, "id BIGINT PRIMARY KEY NOT ENFORCED, k BIGINT")} {TARGET}
        CREATE TABLE u (k BIGINT PRIMARY KEY NOT ENFORCED, n BIGINT) {with_clause(mysql.cdc_options("u"))};
        INSERT INTO target {query.format("source")};"""
    aglet.sql(script)
    mysql.sql("""
        UPDATE t SET k = IF(id % 3 = 0, 7, id * 31 % 5000); UPDATE u SET n = -n WHERE k % 7 = 0;
        DELETE FROM t WHERE id % 11 = 0; UPDATE t SET k = (k + id) % 5000 WHERE id % 2 = 0; UPDATE u SET n = n + 1""")
    aglet.sql(script)
    assert counts(aglet) == dict(mysql.sql(query.format("t")))


@pytest.mark.parametrize("ttl", ["0s", "1h"])
def test_a_lookup_join_that_is_loaded_anew_loses_no_row_and_keeps_their_order(aglet, mysql, ttl):
    create_names(mysql, 100_000)
    prices = hudi("prices", "name STRING PRIMARY KEY NOT ENFORCED, price BIGINT", **{"lookup.join.cache.ttl": ttl})
    rows = ", ".join(f"('{price}', {price})" for price in range(50))
    script = f"""SET 'aglet.threads' = '4'; {TARGET} {prices}
        {source(mysql, "id BIGINT PRIMARY KEY NOT ENFORCED, name STRING, now AS PROCTIME()")}
        INSERT INTO prices VALUES {rows};
        INSERT INTO target SELECT id, price FROM source s
        LEFT JOIN prices FOR SYSTEM_TIME AS OF s.now AS p ON s.name = p.name;"""
    aglet.sql(script)
    mysql.sql(
        "UPDATE t SET name = id % 60; UPDATE t SET name = id % 50 WHERE id % 3 > 0; DELETE FROM t WHERE id % 9 = 0"
    )
    aglet.sql(script)
    assert counts(aglet) == dict(mysql.sql("SELECT id, IF(name < 50, CAST(name AS SIGNED), NULL) FROM t"))


def test_the_partners_of_a_first_load_outlive_kills(aglet, mysql):
    create_names(mysql, 4000)
    prices = hudi("prices", "id BIGINT PRIMARY KEY NOT ENFORCED, price BIGINT")
    aglet.sql(f"{prices} INSERT INTO prices VALUES (0, 10), (1, 11);")
    script = f"""SET 'aglet.threads' = '4'; SET 'execution.checkpointing.interval' = '1ms'; {TARGET} {prices}
        {source(mysql, "id BIGINT PRIMARY KEY NOT ENFORCED, now AS PROCTIME()", {"aglet.snapshot.chunk-rows": 20})}
        INSERT INTO target SELECT s.id, price FROM source s
        JOIN prices FOR SYSTEM_TIME AS OF s.now AS p ON MOD(s.id, 2) = p.id;"""
    for _ in range(3):
        process = aglet.start(sql=script)
        process.wait_until(lambda started=process: "committed" in started.stderr)
        process.kill()
    aglet.sql(script)
    aglet.sql(f"{prices} INSERT OVERWRITE prices VALUES (2, 12);")
    mysql.sql("DELETE FROM t WHERE id % 3 = 0")
    aglet.sql(script)
    assert counts(aglet) == dict(mysql.sql("SELECT id, 10 + id % 2 FROM t"))


def test_a_bounded_side_is_read_once_and_a_lookup_side_at_each_run(aglet, mysql):
    create_names(mysql, 1)
    prices = hudi("prices", "id BIGINT PRIMARY KEY NOT ENFORCED, price BIGINT")
    looked_up = hudi("looked_up", "k BIGINT PRIMARY KEY NOT ENFORCED, n BIGINT")
    script = f"""
        {source(mysql, "id BIGINT PRIMARY KEY NOT ENFORCED, now AS PROCTIME()")} {TARGET} {looked_up} {prices}
        INSERT INTO prices VALUES (1, {{price}}), (2, {{price}});
        INSERT INTO target SELECT id, price FROM source JOIN prices USING (id);
        INSERT INTO looked_up SELECT s.id, price FROM source s
        LEFT JOIN prices FOR SYSTEM_TIME AS OF s.now AS p ON s.id = p.id;"""
    aglet.sql(script.replace("{price}", "10"))
    mysql.sql("INSERT INTO t VALUES (2, ''), (3, '')")
    aglet.sql(script.replace("{price}", "20"))
    assert counts(aglet) == {1: 10, 2: 10}
    assert counts(aglet, looked_up.replace("TABLE looked_up", "TABLE target")) == {1: 10, 2: 20, 3: None}


def test_a_lookup_sees_its_table_change_while_the_job_runs(aglet, mysql):
    create_names(mysql, 1)
    prices = hudi("prices", "id BIGINT PRIMARY KEY NOT ENFORCED, price BIGINT", **{"lookup.join.cache.ttl": "1ms"})
    aglet.sql(f"{prices} INSERT INTO prices VALUES (1, 10);")
    process = aglet.start(
        sql=f"""
        SET 'execution.checkpointing.interval' = '20ms';
        {source(mysql, "id BIGINT PRIMARY KEY NOT ENFORCED, now AS PROCTIME()")} {TARGET} {prices}
        INSERT INTO target SELECT s.id, price FROM source s JOIN prices FOR SYSTEM_TIME AS OF s.now p ON s.id = p.id;"""
    )
    process.wait_until(lambda: "committed" in process.stderr)
    aglet.sql(f"{prices} INSERT INTO prices VALUES (1, 20), (2, 20);")
    mysql.sql("INSERT INTO t VALUES (2, '')")
    process.wait_until(lambda: counts(aglet) == {1: 10, 2: 20})
    assert process.stop().stderr.count("unknown") == 0


def test_a_delete_finds_a_joined_row_that_holds_the_time(aglet, mysql):
    create_names(mysql, 3)
    query = """SELECT l.id + 0, UNIX_TIMESTAMP() * 1000 + CAST(RAND() * 999 AS INT)
               FROM source l JOIN source r ON l.name = r.name"""
    run(aglet, mysql, query)
    mysql.sql("DELETE FROM t WHERE id = 2")
    run(aglet, mysql, query)
    assert sorted(counts(aglet)) == [1, 3]


def test_a_closed_window_stays_closed_after_a_restart(aglet, mysql):
    mysql.sql("CREATE TABLE t (id BIGINT PRIMARY KEY); INSERT INTO t VALUES (25), (1), (2), (21)")
    columns = "id BIGINT, t AS TO_TIMESTAMP_LTZ(id, 0), WATERMARK FOR t AS t"
    script = f"""{source(mysql, columns)} {TARGET} INSERT INTO target
        SELECT SECOND(TUMBLE_START(t, INTERVAL '10' SECOND)), COUNT(*)
        FROM source GROUP BY TUMBLE(t, INTERVAL '10' SECOND);"""
    aglet.sql(script)
    assert counts(aglet) == {0: 2}
    mysql.sql("INSERT INTO t VALUES (3), (22), (30)")
    aglet.sql(script)
    assert counts(aglet) == {0: 2, 20: 3}


def test_processing_time_windows_close_by_the_clock(aglet):
    process = aglet.start(
        sql=f"""
        SET 'execution.checkpointing.interval' = '50ms';
        CREATE TABLE ticks (now AS PROCTIME(), n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '200');
        {TARGET} INSERT INTO target
        SELECT UNIX_TIMESTAMP(CAST(window_end AS STRING)), COUNT(*)
        FROM TABLE(TUMBLE(TABLE ticks, DESCRIPTOR(now), INTERVAL '1' SECOND)) GROUP BY window_start, window_end;"""
    )
    process.wait_until(lambda: process.stderr.count("committed 1 row ") >= 2)
    process.stop()
    first, second, *_ = sorted(counts(aglet))
    assert second == first + 1
