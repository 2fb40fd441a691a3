"""The binlog on every server: where reading starts, which work counts, and the one connection that all jobs share."""

import random
import signal
import time

from tests.support.aglet import with_clause
from tests.support.background import in_background
from tests.support.cdc import (
    COLUMNS,
    binlog_end,
    binlog_readers,
    changes,
    commits,
    create_names,
    mirror,
    mirrored,
    numbers,
    random_writes,
    replay,
    rows_of,
    source,
    stored_position,
)
from tests.support.hudi_files import read_timeline

SELECT = "SELECT * FROM source;"
OFFSET = "scan.startup.specific-offset."


def at(file, pos, **more):
    named = {"file": file, "pos": pos, **more}
    return {"scan.startup.mode": "specific-offset"} | {OFFSET + k.replace("_", "-"): v for k, v in named.items()}


def executed_gtids(database):
    variable = "gtid_binlog_pos" if database.server.version == "mariadb" else "gtid_executed"
    return database.sql(f"SELECT @@global.{variable}")[0][0]


def xa_writes(database, keys):
    """Keeps preparing XA transactions on t, and commits or rolls back each a little later."""

    def write(stop):
        rng = random.Random(3)
        with database.connect() as connection, connection.cursor() as cursor:
            while not stop.is_set():
                cursor.execute("XA START 'w'")
                cursor.execute("REPLACE INTO t VALUES (%s, %s)", (rng.choice(keys), f"xa{rng.random()}"))
                cursor.execute("XA END 'w'")
                cursor.execute("XA PREPARE 'w'")
                time.sleep(0.003)
                cursor.execute("XA ROLLBACK 'w'" if rng.random() < 0.3 else "XA COMMIT 'w'")

    return in_background(write)


def test_a_load_under_writes_and_xa_is_exact(aglet, every_mysql):
    create_names(every_mysql, 600)
    script = source(every_mysql, options={"aglet.snapshot.chunk-rows": 15}) + SELECT
    with (
        random_writes(every_mysql, lambda rng: (rng.randint(1, 290),), writers=2),
        xa_writes(every_mysql, range(310, 600)),
    ):
        process = aglet.start("--format", "json", sql=script)
        process.wait_until(lambda: process.stdout.count('"-U"') > 50 and process.stdout.count("xa0") > 20)
    every_mysql.sql("INSERT INTO t VALUES (999, 'the end')")
    process.wait_until(lambda: "the end" in process.stdout)
    assert replay(process.stop().rows) == rows_of(every_mysql)


def test_prepared_work_waits_for_its_commit_across_restarts(aglet, every_mysql):
    create_names(every_mysql, 3)
    with every_mysql.connect() as first, every_mysql.connect() as second, every_mysql.connect() as third:
        first.cursor().execute("XA START 'a'; UPDATE t SET name = 'a' WHERE id = 1; XA END 'a'; XA PREPARE 'a'")
        first.ping()
        every_mysql.sql("FLUSH BINARY LOGS; FLUSH BINARY LOGS")
        aglet.sql(mirror(every_mysql))  # Its first load comes after the preparation.
        second.cursor().execute("XA START 'b'; DELETE FROM t WHERE id = 2; XA END 'b'; XA PREPARE 'b'")
        third.cursor().execute("XA START 'c'; DELETE FROM t WHERE id = 3; XA END 'c'; XA PREPARE 'c'")
        second.ping(), third.ping()
        every_mysql.sql("XA START 'd'; INSERT INTO t VALUES (4, 'd'); XA END 'd'; XA COMMIT 'd' ONE PHASE")
        aglet.sql(mirror(every_mysql))
        assert mirrored(aglet) == [(1, "test1"), (2, "test2"), (3, "test3"), (4, "d")]
        second.cursor().execute("XA COMMIT 'b'")
        third.cursor().execute("XA ROLLBACK 'c'")
        first.cursor().execute("XA COMMIT 'a'")
    aglet.sql(mirror(every_mysql))
    assert mirrored(aglet) == rows_of(every_mysql) == [(1, "a"), (3, "test3"), (4, "d")]


def test_rows_that_are_logged_and_rolled_back_are_not_given(aglet, mysql_of):
    database = mysql_of("mariadb")  # MySQL leaves them out itself.
    create_names(database, 3000)
    database.sql("CREATE TABLE plain (n INT) ENGINE = MyISAM")
    start = binlog_end(database)
    database.sql("""
        BEGIN; INSERT INTO t VALUES (-1, 'kept'); SAVEPOINT One; UPDATE t SET name = REPEAT('x', 99);
        SAVEPOINT two; INSERT INTO plain VALUES (1); ROLLBACK TO ONE; INSERT INTO t VALUES (-2, 'kept'); COMMIT;
        BEGIN; SAVEPOINT s; DELETE FROM t; INSERT INTO plain VALUES (2); ROLLBACK TO s; COMMIT;
        BEGIN; DELETE FROM t; CREATE TEMPORARY TABLE scratch (n INT); INSERT INTO plain VALUES (3); ROLLBACK""")
    assert any(
        row[5].startswith("ROLLBACK TO") for row in database.sql(f"SHOW BINLOG EVENTS IN '{start[0]}' FROM {start[1]}")
    )
    assert changes(aglet, database, at(*start)) == [("+I", -1, "kept"), ("+I", -2, "kept")]


def test_each_startup_mode(aglet, every_mysql):
    create_names(every_mysql, 1)
    later = int(time.time()) + 1000
    gtids, (file, offset) = executed_gtids(every_mysql), binlog_end(every_mysql)
    every_mysql.sql("BEGIN; INSERT INTO t VALUES (2, 'a'); INSERT INTO t VALUES (3, 'b'), (4, 'c'); COMMIT")
    middle_gtids = executed_gtids(every_mysql)
    every_mysql.sql(f"FLUSH BINARY LOGS; SET timestamp = {later}; DELETE FROM t WHERE id = 1")
    every_mysql.sql("INSERT INTO t VALUES (5, 'd')")  # Its time is earlier again.
    everything = [("+I", 2, "a"), ("+I", 3, "b"), ("+I", 4, "c"), ("-D", 1, "test1"), ("+I", 5, "d")]

    assert changes(aglet, every_mysql, at(file, offset)) == everything
    assert changes(aglet, every_mysql, at(None, None, gtid_set=gtids)) == everything
    assert changes(aglet, every_mysql, at(None, None, gtid_set=middle_gtids)) == everything[3:]
    timed = {"scan.startup.mode": "timestamp", "scan.startup.timestamp-millis": later * 1000}
    assert changes(aglet, every_mysql, timed) == everything[3:]
    assert changes(aglet, every_mysql, {"scan.startup.mode": "latest-offset"}) == []

    # Flink's offsets name the BEGIN, and count events from there.
    events = every_mysql.sql(f"SHOW BINLOG EVENTS IN '{file}' FROM {offset}")
    events = [event for event in events if event[2] != "Annotate_rows"]
    begin = next(i for i, event in enumerate(events) if event[5].startswith("BEGIN"))
    second = [i for i, event in enumerate(events) if event[2].startswith("Write_rows")][1]
    skipping = at(file, events[begin][1], skip_events=second - begin, skip_rows=1)
    assert changes(aglet, every_mysql, skipping) == everything[2:]
    inside = source(every_mysql, options=at(file, events[second][1])) + SELECT
    assert "middle of a transaction" in aglet.error(inside)


def test_tagged_gtids(aglet, mysql_of):
    database = mysql_of("8.4")
    create_names(database, 1)
    aglet.sql(mirror(database))
    database.sql("SET gtid_next = 'AUTOMATIC:nightly'; INSERT INTO t VALUES (2, 'a')")
    gtids = executed_gtids(database)
    database.sql("SET gtid_next = 'AUTOMATIC:nightly'; INSERT INTO t VALUES (3, 'b')")
    assert changes(aglet, database, at(None, None, gtid_set=gtids)) == [("+I", 3, "b")]
    aglet.sql(mirror(database))
    assert ":nightly:1-2" in stored_position(aglet)["gtids"]


def test_mariadbs_compressed_events_and_two_phase_alter(aglet, private_mysql):
    flags = ("--log-bin-compress", "--log-bin-compress-min-len=10", "--binlog-alter-two-phase")
    database = private_mysql(*flags, version="mariadb")
    create_names(database, 500)
    aglet.sql(mirror(database))
    database.sql("""
        UPDATE t SET name = REPEAT('ab', 40) WHERE id < 300; ALTER TABLE t ADD extra INT FIRST, ALGORITHM = COPY;
        DELETE FROM t WHERE id % 3 = 0; INSERT INTO t VALUES (1, 501, REPEAT('c', 90))""")
    kinds = {row[2] for row in database.sql("SHOW BINLOG EVENTS")}
    assert {"Query_compressed", "Update_rows_compressed_v1", "Annotate_rows"} <= kinds
    aglet.sql(mirror(database))
    assert mirrored(aglet) == rows_of(database)


def many_mirrors(database, tables, options=None):
    """A script with a job for each table, into ${WAREHOUSE}/<table>."""
    script = "SET 'execution.checkpointing.interval' = '200ms';"
    for name in tables:
        cdc = database.cdc_options(name) | (options or {}).get(name, {})
        hudi = {"connector": "hudi", "path": f"${{WAREHOUSE}}/{name}", "table.type": "MERGE_ON_READ"}
        script += f"CREATE TABLE {name} ({COLUMNS}) {with_clause(cdc)};"
        script += f"CREATE TABLE {name}_copy ({COLUMNS}) {with_clause(hudi)};"
    inserts = "".join(f"INSERT INTO {name}_copy SELECT * FROM {name};" for name in tables)
    return script, f"EXECUTE STATEMENT SET BEGIN {inserts} END;"


def are_mirrored(aglet, database, declarations, tables):
    query = " UNION ALL ".join(f"SELECT '{name}' AS t, id, name FROM {{}}".format(name + "{0}") for name in tables)
    found = aglet.query(declarations + query.format("_copy") + ";")
    return sorted(tuple(row.values()) for row in found) == sorted(database.sql(query.format("")))


def test_jobs_at_different_positions_share_one_connection(aglet, private_mysql):
    database = private_mysql()
    create_names(database, 200)
    tables = [f"t{i}" for i in range(12)]
    database.sql(";".join(f"CREATE TABLE {name} LIKE t; INSERT INTO {name} SELECT * FROM t" for name in tables))
    for name in tables[:4]:  # These come to have positions, each its own, and the rest have yet to load.
        aglet.sql("".join(many_mirrors(database, [name])))
        database.sql(";".join(f"UPDATE {other} SET name = '{name}' WHERE id % 7 = 0" for other in tables))
    small_chunks = {name: {"aglet.snapshot.chunk-rows": 20} for name in tables}
    declarations, inserts = many_mirrors(database, tables, small_chunks)

    def change_all():
        updates = (f"UPDATE {name} SET name = UUID() WHERE id = {random.randint(1, 200)}" for name in tables[:-1])
        database.sql(f"BEGIN; {';'.join(updates)}; COMMIT")

    process = aglet.start(sql=declarations + inserts)
    process.wait_until(lambda: change_all() or commits(process) > 4 * len(tables))
    process.wait_until(lambda: are_mirrored(aglet, database, declarations, tables))
    process.wait_until(lambda: len(binlog_readers(database)) == 1)
    (reader,) = binlog_readers(database)

    # The last table has no changes, but its position follows the others', and a new file.
    change_all()
    database.sql("FLUSH BINARY LOGS")
    change_all()
    process.wait_until(lambda: are_mirrored(aglet, database, declarations, tables))
    assert binlog_readers(database) == [reader]
    process.stop()
    assert stored_position(aglet, tables[-1])["file"] == binlog_end(database)[0]


def test_one_users_rights_are_not_lent_to_another(aglet, mysql):
    create_names(mysql, 1)
    mysql.sql(f"""
        CREATE TABLE u LIKE t; CREATE USER {mysql.name} IDENTIFIED BY 'abc123';
        GRANT SELECT, REPLICATION CLIENT ON *.* TO {mysql.name}""")
    declarations, _ = many_mirrors(mysql, ["t", "u"], {"u": {"username": mysql.name}})
    script = declarations + "INSERT INTO t_copy SELECT * FROM t; INSERT INTO u_copy SELECT * FROM u;"
    assert "REPLICATION SLAVE" in aglet.run(sql=script, check=False).stderr


def test_a_stalled_job_holds_up_no_other_and_catches_up(aglet, private_mysql, tmp_path):
    database = private_mysql()
    create_names(database, 1)
    database.sql("CREATE TABLE u LIKE t; ALTER TABLE u MODIFY name TEXT")
    declarations, inserts = many_mirrors(database, ["t"])
    stalled = source(database, "id BIGINT, name STRING", {"table-name": "u"}) + SELECT
    # Nobody reads the query's output, so its reader stops for good in the middle of a transaction.
    script = f"SET 'aglet.memory' = '16mb'; {declarations} {inserts} {stalled}"
    with aglet.start_piped("--format", "json", sql=script) as (process, output):
        database.sql("INSERT INTO u VALUES (0, 'first')")
        assert "first" in output.readline()
        for part in range(30):  # Twice what may be spilled.
            database.sql(f"INSERT INTO u SELECT n + {part * 500}, REPEAT('x', 2000) FROM ({numbers(500)}) x ORDER BY n")
        database.sql("UPDATE t SET name = 'not held up'")
        process.wait_until(lambda: are_mirrored(aglet, database, declarations, ["t"]))
        (before,) = binlog_readers(database)
        assert [int(output.readline().split('"id":')[1].split(",")[0]) for _ in range(15_000)] == list(range(1, 15_001))
        assert before not in binlog_readers(database)  # It was parked, and the stream went back for it.


def test_a_join_gets_a_huge_transaction_whole_through_a_lost_connection(aglet, mysql):
    rows = 60_000
    mysql.sql("CREATE TABLE t (id BIGINT PRIMARY KEY, name VARCHAR(100), pad TEXT); CREATE TABLE u LIKE t")
    declarations, _ = many_mirrors(mysql, ["t", "u"])
    join = "INSERT INTO t_copy SELECT t.id, u.name FROM t JOIN u ON t.id = u.id;"
    mysql.sql("INSERT INTO t VALUES (0, 'a', ''); INSERT INTO u VALUES (0, 'b', '')")
    others = set(binlog_readers(mysql))
    process = aglet.start(sql="SET 'aglet.memory' = '64mb';" + declarations + join)
    process.wait_until(lambda: commits(process))
    process.signal(signal.SIGSTOP)
    fill = f"SELECT n, n, REPEAT('x', 200) FROM ({numbers(rows)}) numbers"
    mysql.sql(f"BEGIN; INSERT INTO t {fill}; INSERT INTO u {fill}; COMMIT")
    for reader in set(binlog_readers(mysql)) - others:  # It has sent what the sockets hold, which is not all.
        mysql.sql(f"KILL {reader}")
    process.signal(signal.SIGCONT)
    process.wait_until(lambda: f"committed {rows:,} rows" in process.stderr)
    assert "trying again" in process.stop().stderr
    assert aglet.query(declarations + "SELECT count(*) AS n FROM t_copy;") == [{"n": rows + 1}]


def test_a_transaction_larger_than_memory_appears_all_at_once(aglet, mysql):
    rows = 200_000
    create_names(mysql, 1)
    process = aglet.start(sql="SET 'aglet.memory' = '16mb';" + mirror(mysql))
    process.wait_until(lambda: commits(process))
    mysql.sql(f"INSERT INTO t SELECT n + 1, REPEAT('x', 100) FROM ({numbers(rows)}) numbers")
    process.wait_until(lambda: commits(process) > 1)
    process.stop()
    written = [sum(stat["numInserts"] for stat in it.stats) for it in read_timeline(aglet.warehouse / "target")]
    assert f"committed {rows:,} rows" in process.stderr
    assert len([count for count in written if count > 1]) == 1
    assert len(mirrored(aglet)) == rows + 1
