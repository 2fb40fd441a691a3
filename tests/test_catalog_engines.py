"""Real Hive, Spark and Flink use Aglet's tables by name, and Aglet uses theirs."""

from pathlib import Path

import pytest

from tests.support.aglet import with_clause
from tests.support.catalogs import HmsService, use
from tests.support.cdc import TABLE_TYPES
from tools.peers.metastore import HIVE_2, HIVE_3

# By column: its type, a literal, and how Hive prints that. Aglet and Spark are held to the same text.
SCALARS = {
    "tiny": ("TINYINT", "CAST(-7 AS TINYINT)", "-7"),
    "big": ("BIGINT", "-9007199254740993", "-9007199254740993"),
    "yes": ("BOOLEAN", "TRUE", "true"),
    "real4": ("FLOAT", "CAST(1.5 AS FLOAT)", "1.5"),
    "real8": ("DOUBLE", "-2.25E0", "-2.25"),
    "MixedCase": ("VARCHAR(9)", "'é汉'", "é汉"),
    "price": ("DECIMAL(5, 2)", "-123.45", "-123.45"),
    "money": ("DECIMAL(18, 4)", "12345678901234.5678", "12345678901234.5678"),
    "huge": ("DECIMAL(38, 10)", "-1234567890123456789012345678.0123456789", "-1234567890123456789012345678.0123456789"),
    "born": ("DATE", "DATE '1969-12-31'", "1969-12-31"),
    "millis": ("TIMESTAMP(3)", "TIMESTAMP '2024-01-31 23:59:58.123'", "2024-01-31 23:59:58.123"),
    "micros": ("TIMESTAMP(6)", "TIMESTAMP '2024-02-29 01:02:03.123456'", "2024-02-29 01:02:03.123456"),
    "instant": (
        "TIMESTAMP_LTZ(3)",
        "CAST(TIMESTAMP '2024-03-01 00:00:00.001' AS TIMESTAMP_LTZ(3))",
        "2024-03-01 00:00:00.001",
    ),
}
OTHERS = {
    "raw": ("BYTES", "x'6869'", "hi"),
    "list": ("ARRAY<INT>", "ARRAY[1, CAST(NULL AS INT), 3]", "[1,null,3]"),
    "dict": ("MAP<STRING, DECIMAL(4, 1)>", "MAP['k', 1.5]", '{"k":1.5}'),
    "pair": ("ROW<a INT, b ARRAY<STRING>>", "ROW(1, ARRAY['x'])", '{"a":1,"b":["x"]}'),
    "pairs": ("ARRAY<ROW<a INT, d DATE>>", "ARRAY[ROW(2, DATE '2024-01-31')]", '[{"a":2,"d":"2024-01-31"}]'),
}
COLUMNS = SCALARS | OTHERS
QUOTED = [f"`{name}`" for name in COLUMNS]
# Hudi's input formats cut every timestamp to milliseconds, whoever wrote it.
IN_HIVE = COLUMNS | {"micros": (*COLUMNS["micros"][:2], COLUMNS["micros"][2][:-3])}
# Hudi 0.15 needs these for a query that has both a timestamp and a list.
THREE_LEVEL_LISTS = {"parquet.avro.add-list-element-records": "false", "parquet.avro.write-old-list-structure": "false"}
# Hudi 1.2 needs this for a TIME, and for a column that some files lack.
OLDER_READER = {"hoodie.file.group.reader.enabled": "false"}


def texts(rows):
    return sorted([str(value) for value in row.values()] for row in rows)


def typed_table(table_type):
    columns = ", ".join(f"`{name}` {kind}" for name, (kind, _, _) in COLUMNS.items())
    return (
        f"CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, {columns}, dt DATE) PARTITIONED BY (dt) WITH ("
        f"'table.type' = '{table_type}', 'write.partition.format' = 'yyyy-MM-dd', "
        "'compaction.schedule.enabled' = 'false');"
    )


def write(full=(), empty=()):
    """Rows that have every value, and rows of NULLs. Odd and even ids are in different partitions."""
    values = ", ".join(literal for _, literal, _ in COLUMNS.values())
    script = "".join(f"INSERT INTO t VALUES ({i}, {values}, DATE '2024-01-0{1 + i % 2}');" for i in full)
    return script + "".join(f"INSERT INTO t (id, dt) VALUES ({i}, DATE '2024-01-0{1 + i % 2}');" for i in empty)


def printed(full=(), empty=(), columns=IN_HIVE, null="NULL"):
    rows = {i: [text for _, _, text in columns.values()] for i in full} | {i: [null] * len(columns) for i in empty}
    return sorted([str(i), f"2024-01-0{1 + i % 2}", *values] for i, values in rows.items())


@pytest.mark.parametrize("table_type", TABLE_TYPES)
@pytest.mark.parametrize("version", [HIVE_2, HIVE_3])
def test_hive_reads_every_type_without_a_compaction(aglet, metastores, hive, version, table_type):
    reader, service = hive(version), HmsService(metastores(version))
    snapshots = ["t", "t_rt"] if table_type == "MERGE_ON_READ" else ["t"]

    def read(table, columns=QUOTED, settings=THREE_LEVEL_LISTS if version == HIVE_2 else None):
        query = f"SELECT id, dt, {', '.join(columns)} FROM {service.database}.{table}"
        return sorted(reader.sql(service.hive_site | (settings or {}), query))

    aglet.sql(use(service) + typed_table(table_type))
    assert read("t") == []
    aglet.sql(use(service) + write(full=[1], empty=[2]))
    assert read(snapshots[-1].replace("_rt", "_ro")) == printed([1], [2])
    aglet.sql(use(service) + write(full=[2, 3], empty=[1]))
    for table in snapshots:
        assert read(table) == printed([2, 3], [1])
    if table_type == "MERGE_ON_READ":
        assert [row[0] for row in read("t_ro")] == ["1", "2", "3"]
        assert not list(Path(service.entry("t").location).glob(".hoodie/*.compaction.*"))
    query = f"SELECT count(*), max(millis), sum(money) FROM {service.database}.t WHERE dt = DATE '2024-01-02'"
    assert reader.sql(service.hive_site, query) == [["2", SCALARS["millis"][2], SCALARS["money"][2]]]
    aglet.sql(use(service) + "ALTER TABLE t ADD (note STRING, clock TIME(3));")
    assert [row[2] for row in read(snapshots[-1], ["note"], OLDER_READER)] == ["NULL"] * 3
    aglet.sql(
        use(service) + "INSERT INTO t (id, dt, note, clock) VALUES (2, DATE '2024-01-01', 'new', TIME '00:00:01.5');"
    )
    added = [row[2:] for row in read(snapshots[-1], ["note", "clock"], OLDER_READER)]
    assert added == [["NULL", "NULL"], ["new", "1500"], ["NULL", "NULL"]]
    aglet.sql(use(service) + "INSERT OVERWRITE t (id, dt) VALUES (4, DATE '2024-01-01');")
    assert read("t", ["big"]) == [["4", "2024-01-01", "NULL"]]
    assert reader.sql(service.hive_site, f"SELECT count(*) FROM {service.database}.t") == [["1"]]


@pytest.mark.parametrize("release", ["0.15.0", "1.2.0"])
def test_spark_and_aglet_use_each_others_tables(aglet, hms_service, spark, hive, release):
    def in_spark(statement):
        return spark(release).by_name(hms_service.hive_site, statement)

    database, ours = hms_service.database, use(hms_service)
    as_text = ", ".join(f"CAST(`{name}` AS STRING) AS `{name}`" for name in ["dt", *SCALARS])
    aglet.sql(ours + typed_table("MERGE_ON_READ") + write(full=[1], empty=[2]) + write(full=[2]))
    expected = printed([1, 2], columns=SCALARS)
    assert [
        [text.lower() for text in row] for row in texts(aglet.query(ours + f"SELECT id, {as_text} FROM t;"))
    ] == expected
    nested = "list[2] AS a, dict['k'] AS b, pair.b[0] AS c, pairs[0].d AS d"
    assert texts(in_spark(f"SELECT id, {as_text} FROM {database}.t")) == expected
    # Once Hudi 0.15 prunes a nested column, it takes the milliseconds in a log for microseconds.
    in_spark(f"SET spark.sql.optimizer.nestedSchemaPruning.enabled = {release != '0.15.0'}")
    found = texts(in_spark(f"SELECT {nested}, CAST(millis AS STRING) AS m FROM {database}.t_rt"))
    assert found == [["3", "1.5", "x", "2024-01-31", SCALARS["millis"][2]]] * 2
    assert texts(in_spark(f"SELECT id, {as_text} FROM {database}.t_ro")) == printed([1], [2], SCALARS, "None")

    aglet.sql(
        ours
        + "CREATE TABLE plain (id INT PRIMARY KEY NOT ENFORCED, ts INT, v STRING);"
        + "INSERT INTO plain VALUES (1, 1, 'a');"
    )
    aglet.sql(ours + "ALTER TABLE plain ADD w INT;")
    in_spark(f"INSERT INTO {database}.plain VALUES (2, 1, 'c', 6)")
    assert texts(aglet.query(ours + "SELECT * FROM plain;")) == [["1", "1", "a", "None"], ["2", "1", "c", "6"]]

    in_spark(
        f"CREATE TABLE {database}.s (id INT, region STRING, Amount DECIMAL(20, 3) COMMENT 'net', "
        "ts TIMESTAMP) USING hudi "
        "PARTITIONED BY (region) TBLPROPERTIES (type = 'mor', primaryKey = 'id', preCombineField = 'ts')"
    )
    assert aglet.query(ours + "SELECT * FROM s;") == []
    in_spark(
        f"INSERT INTO {database}.s VALUES (1, 1.125, TIMESTAMP '2024-01-01 00:00:00.001001', 'a'), "
        "(2, 2.125, TIMESTAMP '2024-01-01 00:00:00.002002', 'a')"
    )
    made = hms_service.entry("s")
    made_at = {item for item in made.parameters.items() if item[0].startswith(("transient", "last_commit"))}
    aglet.sql(
        ours + "INSERT INTO s VALUES (2, 9.875, TIMESTAMP '2024-06-01 12:00:00.123456', 'a'), "
        "(3, 3.125, TIMESTAMP '2024-01-01 00:00:00.003003', 'b');"
    )
    expected = [
        ["1", "1.125", "2024-01-01 00:00:00.001001", "a"],
        ["2", "9.875", "2024-06-01 12:00:00.123456", "a"],
        ["3", "3.125", "2024-01-01 00:00:00.003003", "b"],
    ]
    query = f"SELECT id, CAST(Amount AS STRING) AS a, CAST(ts AS STRING) AS t, region FROM {database}.s"
    assert texts(aglet.query(ours + query + ";")) == texts(in_spark(query)) == expected
    in_hive = hive(HIVE_3).sql(hms_service.hive_site, query + "_rt")
    assert sorted(in_hive) == [[key, amount, at[:-3], region] for key, amount, at, region in expected]
    synced = hms_service.entry("s")
    assert synced.columns == made.columns
    assert made.parameters.items() - synced.parameters.items() <= made_at


@pytest.mark.parametrize("mode", ["dfs", "hms"])
def test_flink_and_aglet_use_each_others_tables(aglet, flink, metastores, dfs_service, mode):
    service = HmsService(metastores(HIVE_2)) if mode == "hms" else dfs_service
    ours = use(service)
    aglet.sql(ours)

    def in_flink(*statements):
        start = (
            f"CREATE CATALOG c {with_clause(service.options | {'default-database': service.database})}",
            "USE CATALOG c",
        )
        return flink.sql(*start, *statements)

    def create(name, options=""):
        return (
            f"CREATE TABLE {name} (id INT, p VARCHAR(5), at3 TIMESTAMP(3), ts INT, PRIMARY KEY (id) NOT ENFORCED) "
            "PARTITIONED BY (p) WITH ('connector' = 'hudi', 'table.type' = 'MERGE_ON_READ', "
            f"'index.bootstrap.enabled' = 'true'{options})"
        )

    def row(key, partition, ts):
        return f"({key}, '{partition}', TIMESTAMP '2024-01-01 00:00:00.125', {ts})"

    in_flink(create("theirs"), f"INSERT INTO theirs VALUES {row(1, 'a', 1)}, {row(2, 'a', 1)}")
    # The script that Flink ran.
    taking_over = aglet.sql(
        ours + create("theirs") + f"; INSERT INTO theirs VALUES {row(2, 'a', 2)}, {row(3, 'b', 1)};"
    )
    assert "the same definition" in taking_over.stderr and "WARNING" not in taking_over.stderr
    aglet.sql(
        ours
        + create("mine", ", 'hoodie.write.table.version' = '5'")
        + f"; INSERT INTO mine VALUES {row(1, 'a', 1)}, {row(2, 'a', 1)};"
    )
    in_flink(f"INSERT INTO mine VALUES {row(2, 'a', 2)}, {row(3, 'b', 1)}")
    aglet.sql(
        ours + create("newer") + f"; INSERT INTO newer VALUES {row(1, 'a', 1)}, {row(2, 'a', 2)}, {row(3, 'b', 1)};"
    )
    tables = ("theirs", "mine", "newer")
    query = " UNION ALL ".join(f"SELECT id, p, CAST(at3 AS STRING) AS t, ts FROM {table}" for table in tables)
    expected = [[key, p, "2024-01-01 00:00:00.125", ts] for key, p, ts in ("1a1", "2a2", "3b1") for _ in tables]
    assert texts(aglet.query(ours + query + ";")) == texts(in_flink(query)) == expected
    if mode == "hms":
        assert set(service.partitions("theirs")) == set(service.partitions("theirs_ro")) == {("a",), ("b",)}
