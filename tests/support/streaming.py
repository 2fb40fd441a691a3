"""A query for each streaming operator, over three MySQL tables that change at random."""

import collections
import time

from tests.support.aglet import with_clause
from tests.support.cdc import BATCH

# Rows of a and b come, change and go. Those of e only come, less than 10 s out of order.
TABLES = {
    "a": "id INT PRIMARY KEY, k INT, v INT, s VARCHAR(9)",
    "b": "id INT PRIMARY KEY, k INT, d DECIMAL(9, 2)",
    "e": "id INT PRIMARY KEY, k INT, v INT, at_s INT",
}
EVENT_TIME = ", t AS TO_TIMESTAMP(FROM_UNIXTIME(at_s)), WATERMARK FOR t AS t - INTERVAL '10' SECOND"
LAST_EVENT = 10**6  # Closes every other window.
WINDOW = "CAST(window_start AS STRING) || CAST(window_end AS STRING)"


def window(function, sizes):
    return (
        "w STRING, k INT | n BIGINT, total INT",
        f"""SELECT {WINDOW}, k, COUNT(*), SUM(v) FROM TABLE({function}(TABLE e, DESCRIPTOR(t), {sizes}))
        WHERE k > 0 GROUP BY window_start, window_end, k""",
    )


def ranked(table, order, by="k"):
    return f"(SELECT *, ROW_NUMBER() OVER (PARTITION BY {by} ORDER BY {order}) AS n FROM {table})"


# The result's "key columns | other columns", and the query.
QUERIES = {
    "filter": ("id INT | x STRING", "SELECT id, UPPER(s) || CAST(v * 2 AS STRING) FROM a WHERE v > 2"),
    "union_all": ("side INT, id INT | k INT", "SELECT 1, id, k FROM a UNION ALL SELECT 2, id, k FROM b WHERE d > 0"),
    "unnest": ("id INT, x INT | s STRING", "SELECT id, x, s FROM a, UNNEST(ARRAY[id, -id - 1]) AS u(x) WHERE v < 7"),
    "groups": (
        "k INT | n BIGINT, kinds BIGINT, total INT, mean INT, low INT, high STRING",
        "SELECT COALESCE(k, -1), COUNT(v), COUNT(DISTINCT s), SUM(v), AVG(v), MIN(v), MAX(s) FROM a GROUP BY k",
    ),
    "lowered_ts": ("k INT | ts INT", "SELECT k, MAX(id) FROM a WHERE k IS NOT NULL GROUP BY k"),
    "total": ("one INT | n BIGINT, d DECIMAL(20, 2)", "SELECT 1, COUNT(*), SUM(d) FILTER (WHERE k > 1) FROM b"),
    "distinct_total": (
        "one INT | n BIGINT, kinds BIGINT, top INT",
        "SELECT 1, COUNT(*), COUNT(DISTINCT v), MAX(k) FROM a",
    ),
    "distinct_sums": (
        "one INT | kinds BIGINT, d DECIMAL(20, 2), halves DOUBLE",
        "SELECT 1, COUNT(DISTINCT k), SUM(d), SUM(CAST(id AS DOUBLE) / 2) FROM b",
    ),
    "groups_of_groups": (
        "n BIGINT | m BIGINT",
        "SELECT n, COUNT(*) FROM (SELECT COUNT(*) AS n FROM a GROUP BY k, s HAVING SUM(v) > 3) GROUP BY n",
    ),
    "inner_join": ("x INT, y INT | s STRING", "SELECT a.id, b.id, s FROM a JOIN b ON a.k = b.k AND v < d"),
    "left_join": ("x INT | d DECIMAL(9, 2)", "SELECT a.id, d FROM a LEFT JOIN b ON a.v = b.id"),
    "full_join": (
        "x INT, y INT | s STRING, d DECIMAL(9, 2)",
        "SELECT COALESCE(a.id, -1), COALESCE(b.id, -1), s, d FROM a FULL JOIN b ON a.k = b.k AND v <> b.id",
    ),
    "self_join": ("x INT, y INT | s STRING", "SELECT l.id, r.id, r.s FROM a l JOIN a r ON l.v = r.k WHERE l.id < 9"),
    "join_of_groups": (
        "id INT | n BIGINT",
        "SELECT id, n FROM (SELECT k, COUNT(*) AS n FROM a GROUP BY k) g RIGHT JOIN b ON g.k = b.k",
    ),
    "groups_of_join": (
        "s STRING | d DECIMAL(20, 2)",
        "SELECT COALESCE(s, '-'), SUM(d) FROM a LEFT JOIN b USING (k) GROUP BY COALESCE(s, '-')",
    ),
    "join_with_values": ("id INT | w STRING", "SELECT id, w FROM a JOIN (VALUES (1, 'x'), (2, 'y')) u(k, w) USING (k)"),
    "semi_join": ("id INT | k INT", "SELECT id, k FROM a WHERE k IN (SELECT k FROM b WHERE d > 3)"),
    "anti_join": ("id INT | k INT", "SELECT id, k FROM a WHERE NOT EXISTS (SELECT 1 FROM b WHERE b.id = a.v)"),
    "latest": ("k INT | id INT, v INT", f"SELECT k, id, v FROM {ranked('a', 'v DESC, id')} WHERE n = 1 AND k > 0"),
    "top_three": ("id INT | k INT", f"SELECT id, k FROM {ranked('b', 'd, id DESC')} WHERE n <= 3"),
    "places": (
        "s STRING, n BIGINT | id INT",
        f"SELECT s, n, id FROM {ranked('a', 'v, id', 's')} WHERE n < 3 AND s > ''",
    ),
    "top_of_all": ("id INT | v INT", "SELECT id, v FROM a ORDER BY v DESC, id LIMIT 5"),
    "first_event": ("k INT | id INT", f"SELECT k, id FROM {ranked('e', 'at_s, id')} WHERE n = 1 AND k > 0"),
    "running_sum": ("id INT | total INT", "SELECT id, SUM(v) OVER (PARTITION BY k ORDER BY t) FROM e WHERE k > 0"),
    "tumble": window("TUMBLE", "INTERVAL '20' SECOND"),
    "window_of_semi_join": (
        "w STRING | n BIGINT",
        """SELECT CAST(TUMBLE_START(t, INTERVAL '20' SECOND) AS STRING), COUNT(*) FROM e
        WHERE k > 0 AND v IN (SELECT id FROM b WHERE d > 3) GROUP BY TUMBLE(t, INTERVAL '20' SECOND)""",
    ),
    "hop": window("HOP", "INTERVAL '10' SECOND, INTERVAL '30' SECOND"),
    "cumulate": window("CUMULATE", "INTERVAL '15' SECOND, INTERVAL '1' MINUTE"),
}


class History:
    def __init__(self, database, rng):
        self.database, self.rng = database, rng
        for name, columns in TABLES.items():
            database.sql(f"CREATE TABLE IF NOT EXISTS {name} ({columns})")
        [(self.events,)] = database.sql("SELECT COALESCE(MAX(id), 0) FROM e")

    def maybe(self, value):
        return "NULL" if self.rng.random() < 0.15 else repr(value)

    def statement(self):
        rng = self.rng
        key, k, v = rng.randrange(25), self.maybe(rng.randrange(5)), self.maybe(rng.randrange(10))
        self.events += 1
        table = rng.choice("ab")
        return rng.choice(
            [
                f"REPLACE INTO a VALUES ({key}, {k}, {v}, {self.maybe(rng.choice('xyz'))})",
                f"REPLACE INTO b VALUES ({key}, {k}, {self.maybe(rng.randrange(-300, 900) / 100)})",
                f"INSERT INTO e VALUES ({self.events}, {k}, {v}, {self.events - rng.randrange(9)})",
                rng.choice(
                    [
                        f"DELETE FROM {table} WHERE id = {key}",
                        f"DELETE FROM {table} WHERE k = {k} AND id < {key}",
                        f"UPDATE {table} SET k = {k} WHERE id % 7 = {key}",
                        f"UPDATE a SET v = {v} WHERE k = {k}",
                        f"UPDATE IGNORE {table} SET id = {key} WHERE id = {rng.randrange(25)}",
                    ]
                ),
            ]
        )

    def change(self, transactions, pause_s=0.0):
        for _ in range(transactions):
            statements = [self.statement() for _ in range(self.rng.randint(1, 12))]
            self.database.sql(f"BEGIN; {'; '.join(statements)}; COMMIT")
            time.sleep(self.rng.uniform(0, pause_s))


def declare(name, columns, options, event_time=False):
    return f"CREATE TABLE {name} ({columns}{EVENT_TIME * event_time}) {with_clause(options)};"


def hudi(name, **options):
    return {"connector": "hudi", "path": f"${{WAREHOUSE}}/{name}", "table.type": "MERGE_ON_READ", **options}


def mysql_tables(database):
    return "".join(declare(name, columns, database.cdc_options(name), name == "e") for name, columns in TABLES.items())


def mirrored_tables(database, changelog):
    options = {
        "changelog.enabled": changelog,
        "read.streaming.enabled": True,
        "read.start-commit": "earliest",
        "read.streaming.check-interval": 1,
    }
    return "".join(
        declare(f"mysql_{name}", columns, database.cdc_options(name))
        + declare(name, columns, hudi(name, **options), name == "e")
        + f"INSERT INTO {name} SELECT * FROM mysql_{name};"
        for name, columns in TABLES.items()
    )


def result_tables(choose_options):
    script = ""
    for name, (shape, _) in QUERIES.items():
        key = ", ".join(column.split()[0] for column in shape.split(" | ")[0].split(", "))
        options = hudi(f"r_{name}", **choose_options())
        script += declare(f"r_{name}", f"{shape.replace(' |', ',')}, PRIMARY KEY ({key})", options)
    return script


def inserts():
    return [f"INSERT INTO r_{name} {query};\n" for name, (_, query) in QUERIES.items()]


def labelled(queries):
    return "".join(f"SELECT '{name}' AS query, * FROM ({query});\n" for name, query in queries.items())


BATCH_ANSWERS = labelled({name: query for name, (_, query) in QUERIES.items()})
RESULTS = labelled({name: f"SELECT * FROM r_{name}" for name in QUERIES})


def rows_by_query(aglet, script, **how):
    """The rows of a script of labelled queries."""
    found = collections.defaultdict(list)
    for row in aglet.query(BATCH + script, **how):
        found[row.pop("query")].append(repr(list(row.values())))
    return {name: sorted(rows) for name, rows in found.items()}
