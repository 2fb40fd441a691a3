"""Scripts, random writers and a judge for tests of the mysql-cdc connector."""

import json
import random
from functools import partial

import pymysql

from tests.support.aglet import wait_until, with_clause
from tests.support.background import in_background
from tests.support.hudi_files import read_positions

COLUMNS = "id BIGINT NOT NULL PRIMARY KEY NOT ENFORCED, name VARCHAR(100)"
BATCH = "SET 'execution.runtime-mode' = 'batch';"
EARLIEST = {"scan.startup.mode": "earliest-offset"}
TABLE_TYPES = ["COPY_ON_WRITE", "MERGE_ON_READ"]


def numbers(count):
    """A query of `n` from 1 to `count` that every server version runs."""
    digit = "(" + " UNION ALL ".join(f"SELECT {value} AS d" for value in range(10)) + ")"
    places = range(len(str(count - 1)))
    value = "1 + " + " + ".join(f"{10**place} * d{place}.d" for place in places)
    return f"SELECT {value} AS n FROM {', '.join(f'{digit} d{place}' for place in places)} WHERE {value} <= {count}"


def create_names(database, rows):
    """t (id, name), with the ids 1 to `rows`."""
    database.sql(f"""
        CREATE TABLE t (id BIGINT PRIMARY KEY, name VARCHAR(100));
        INSERT INTO t SELECT n, CONCAT('test', n) FROM ({numbers(rows)}) numbers ORDER BY n""")


def source(database, columns=COLUMNS, options=None):
    """Declares `source` over the MySQL table t."""
    return f"CREATE TABLE source ({columns}) {with_clause({**database.cdc_options('t'), **(options or {})})};"


def target(table_type="MERGE_ON_READ", columns=COLUMNS, path="${WAREHOUSE}/target"):
    options = {"connector": "hudi", "path": path, "table.type": table_type}
    return f"CREATE TABLE target ({columns}) {with_clause(options)};"


def mirror(database, table_type="MERGE_ON_READ", columns=COLUMNS, options=None):
    return f"""
        SET 'execution.checkpointing.interval' = '100ms';
        {source(database, columns, options)} {target(table_type, columns)}
        INSERT INTO target SELECT * FROM source;"""


def mirrored(aglet, table_type="MERGE_ON_READ", columns=COLUMNS):
    """The rows of the table that `mirror` writes, as sorted tuples."""
    return sorted(tuple(row.values()) for row in aglet.query(f"{target(table_type, columns)} SELECT * FROM target;"))


def replay(changelog, key_columns=1):
    """The rows that a changelog leaves, as sorted tuples. Fails at any change that does not fit those before it."""
    rows = {}
    for change in changelog:
        op, *row = change.values()
        key = tuple(row[:key_columns])
        if op in ("+I", "+U"):
            assert key not in rows, f"{change} repeats a key"
            rows[key] = row
        else:
            assert rows.pop(key, None) == row, f"{change} retracts a row that was not given"
    return sorted(map(tuple, rows.values()))


def random_writes(database, random_key, key="id", writers=3, seed=0):
    """Keeps changing t (KEY..., name) in small transactions. `random_key(rng)` gives a tuple of values for `key`."""
    matches = " AND ".join(f"{column} = %s" for column in key.split(", "))

    def change(cursor, rng):
        old, new, name = random_key(rng), random_key(rng), rng.choice([None, f"a{rng.random()}", f"z{rng.random()}"])
        statement, values = rng.choice(
            [
                (f"REPLACE INTO t ({key}, name) VALUES ({'%s, ' * len(new)}%s)", (*new, name)),
                (f"UPDATE t SET name = %s WHERE {matches}", (name, *old)),
                (f"UPDATE IGNORE t SET {matches.replace(' AND', ',')} WHERE {matches}", (*new, *old)),
                (f"DELETE FROM t WHERE {matches}", old),
            ]
        )
        cursor.execute(statement, values)

    def write(rng, stop):
        with database.connect() as connection, connection.cursor() as cursor:
            while not stop.wait(0.002):
                try:
                    connection.begin()
                    for _ in range(rng.randint(1, 8)):
                        change(cursor, rng)
                    cursor.execute("ROLLBACK" if rng.random() < 0.1 else "COMMIT")
                except pymysql.Error as error:
                    if error.args[0] != pymysql.constants.ER.LOCK_DEADLOCK:
                        raise

    return in_background(*(partial(write, random.Random(seed * 100 + i)) for i in range(writers)))


def create_counted_names(database, rows):
    """With fresh statistics, by which a load is cut into tasks."""
    create_names(database, rows)
    database.sql("ANALYZE LOCAL TABLE t")


def binlog_end(database):
    """The file and the offset."""
    newer = database.server.version in ("8.4", "9")
    return database.sql("SHOW BINARY LOG STATUS" if newer else "SHOW MASTER STATUS")[0][:2]


def purge_binlog(database):
    """Leaves one new file. MySQL skips any that it is still sending to a reader that has gone."""
    database.sql("FLUSH LOCAL BINARY LOGS")
    purge = f"PURGE BINARY LOGS TO '{binlog_end(database)[0]}'"
    wait_until(lambda: database.sql(purge) or len(database.sql("SHOW BINARY LOGS")) == 1)


def binlog_readers(database):
    """The sessions to which the server sends its binlog."""
    return [row[0] for row in database.sql("SHOW PROCESSLIST") if row[4].startswith("Binlog Dump")]


def rows_of(database, table="t"):
    return database.sql(f"SELECT id, name FROM {table} ORDER BY id")


def commits(process):
    return process.stderr.count("committed")


def changes(aglet, database, options):
    """The changelog of t up to now, as tuples."""
    return [tuple(row.values()) for row in aglet.query(source(database, options=options) + "SELECT * FROM source;")]


def stored_position(aglet, table="target"):
    (position,) = read_positions(aglet.warehouse / table).values()
    return json.loads(position)
