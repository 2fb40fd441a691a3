"""Column types, key spellings and the less common things that Java does to a table."""

import pytest

from tests.support.aglet import with_clause
from tests.support.engines import NATIVE_WRITERS, QUERY_TYPE, SPARK_SHORT_RETENTION, Table
from tests.support.hudi_files import Footer
from tests.support.hudi_table import COW, MOR

spark_versions = pytest.mark.parametrize("version", [6, 8, 9])

# Name, Flink's type, and Spark's expression over `id`.
TYPES = [
    ("flag", "BOOLEAN", "id % 2 = 0"),
    ("big", "BIGINT", "-9223372036854775807 + id"),
    ("single", "FLOAT", "float(id / 10)"),
    ("wide", "DOUBLE", "id * 1.5e300"),
    ("money", "DECIMAL(9, 3)", "cast(id * 1.25 - 3 AS decimal(9, 3))"),
    ("exact", "DECIMAL(30, 10)", "cast(id * -123456789.0123456789 AS decimal(30, 10))"),
    ("words", "STRING", "repeat('é号😀', id - 1)"),
    ("octets", "BYTES", "unhex(concat('00ff0', id))"),
    ("born", "DATE", "date_add(date'1969-12-29', int(id))"),
    ("moment", "TIMESTAMP(6)", "timestamp_micros(1614834367123456 * (id - 2) + 1)"),
    ("list", "ARRAY<INT>", "slice(array(int(id), 7), 1, int(id % 3))"),
    ("lookup", "MAP<STRING, BIGINT>", "map('k', id, 'none', NULL)"),
    ("record", "ROW<x INT, y STRING>", "named_struct('x', int(id), 'y', if(id = 1, NULL, 'y'))"),
    ("deep", "ARRAY<ROW<a BIGINT, b ARRAY<STRING>>>", "array(named_struct('a', id, 'b', array('u', 'v')))"),
]


def hudi_table(name, columns, path, options):
    return f"CREATE TABLE {name} {columns} {with_clause({'connector': 'hudi', 'path': path} | options)}"


def copy_twice(aglet, columns, source, target, table_type, version):
    """The second copy updates every row, which takes it through a log block or a merge."""
    options = {"table.type": table_type, "hoodie.write.table.version": version}
    aglet.sql(f"""
        {hudi_table("source", columns, source, {"table.type": MOR})};
        {hudi_table("target", columns, target, options)};
        INSERT INTO target SELECT * FROM source;
        INSERT INTO target SELECT * FROM source;""")


@spark_versions
def test_sparks_types_survive_a_trip_through_aglet(aglet, spark, peer, tmp_path, version):
    release, source = NATIVE_WRITERS[version], Table(tmp_path / "source", MOR, version)
    options = peer(release).write_options(source, {"hoodie.datasource.write.partitionpath.field": None})
    expressions = ", ".join(f"if(id = 3, NULL, {expression}) AS {name}" for name, _, expression in TYPES)
    for ids in ("1, 5", "3, 7"):
        spark(release).write(source.path, f"SELECT int(id) AS id, id AS ts, {expressions} FROM range({ids})", options)

    def read(path):
        texts = (f"hex({name})" if type == "BYTES" else f"string({name})" for name, type, _ in TYPES)
        return sorted(list(row.values()) for row in spark(release).read(path, "id", *texts))

    expected = read(source.path)
    assert len(expected) == 6
    columns = ", ".join(f"`{name}` {type}" for name, type, _ in TYPES)
    for table_type in (COW, MOR):
        target = tmp_path / table_type
        copy_twice(
            aglet, f"(id INT PRIMARY KEY NOT ENFORCED, ts BIGINT, {columns})", source.path, target, table_type, version
        )
        assert read(target) == expected


@spark_versions
def test_spark_skips_pages_but_no_row_that_it_asks_for(aglet, spark, tmp_path, version):
    rows, path = 200_000, tmp_path / "t"
    columns = "(id BIGINT PRIMARY KEY NOT ENFORCED, v STRING, d DOUBLE, f FLOAT, list ARRAY<BIGINT>)"
    real = "IF(n = 150000, CAST('NaN' AS DOUBLE), n)"
    aglet.sql(f"""
        CREATE TABLE numbers (n BIGINT) WITH ('connector' = 'datagen', 'rows-per-second' = '1000000000',
            'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '{rows}');
        {hudi_table("t", columns, path, {"hoodie.write.table.version": version})};
        INSERT INTO t SELECT n, IF(n > 99000, 'v' || CAST(n AS STRING), CAST(NULL AS STRING)), {real},
            CAST({real} AS FLOAT), IF(MOD(n, 3) = 0, ARRAY[n], ARRAY[n, 0]) FROM numbers;""")
    engine = spark(NATIVE_WRITERS[version])
    engine.sql(f"CREATE OR REPLACE TEMPORARY VIEW paged USING hudi OPTIONS (path '{path}')")
    expected = [{"k": "150000", "id": 150000, "v": "v150000", "list": "[150000]"}]
    for condition in ("id = 150000", "v = 'v150000'", "_hoodie_record_key = '150000'", "d > 1e9", "f > float(1e9)"):
        query = f"SELECT _hoodie_record_key AS k, id, v, string(list) AS list FROM paged WHERE {condition}"
        assert engine.sql(query) == expected, condition
    assert engine.sql("SELECT count(_hoodie_commit_seqno) AS n FROM paged WHERE v IS NULL") == [{"n": 99000}]
    for file in path.glob("*.parquet"):
        assert Footer(file).indexed >= {"_hoodie_record_key", "id", "v"}


def test_flinks_types_survive_a_trip_through_aglet(aglet, flink, tmp_path):
    columns = """(
        id INT PRIMARY KEY NOT ENFORCED, tiny TINYINT, small SMALLINT, money DECIMAL(9, 3), code CHAR(3), octets BYTES,
        born DATE, clock TIME(0), milli TIMESTAMP(3), micro TIMESTAMP(6), list ARRAY<INT>, lookup MAP<STRING, INT>,
        pair ROW<x INT, y STRING>)"""
    row = """(
        1, CAST(-128 AS TINYINT), CAST(32767 AS SMALLINT), -0.001, 'abc', X'00FF10', DATE '1969-12-31', TIME '23:59:59',
        TIMESTAMP '2021-03-04 05:06:07.089', TIMESTAMP '1999-12-31 23:59:59.999999',
        ARRAY[1, 7], MAP['k', 1], ROW(1, 'y'))"""

    def ddl(path, table_type):
        return hudi_table("t", columns, path, {"table.type": table_type, "write.tasks": 1, "read.tasks": 1})

    def read(path, table_type):
        return sorted(flink.sql(ddl(path, table_type), "SELECT * FROM t"), key=lambda row: row["id"])

    source = tmp_path / "source"
    flink.sql(ddl(source, MOR), f"INSERT INTO t VALUES {row}", "INSERT INTO t (id, code) VALUES (2, 'xyz')")
    expected = read(source, MOR)
    assert [row["tiny"] for row in expected] == [-128, None]
    for table_type in (COW, MOR):
        copy_twice(aglet, columns, source, tmp_path / table_type, table_type, 5)
        assert read(tmp_path / table_type, table_type) == expected


@pytest.mark.parametrize(
    ("key", "partitions", "options"),
    [
        ("id", "born", {}),
        ("id", "moment", {}),
        ("id", "born, place", {"hoodie.datasource.write.hive_style_partitioning": True}),
        ("id, place, money", "place", {"hoodie.datasource.write.partitionpath.urlencode": True}),
        ("born, moment", None, {"index.type": "BUCKET"}),
    ],
)
def test_keys_and_partitions_are_spelled_as_flink_spells_them(aglet, flink, spark, tmp_path, key, partitions, options):
    columns = (
        f"(id INT, place STRING, money DECIMAL(5, 2), born DATE, moment TIMESTAMP(3), PRIMARY KEY ({key}) NOT ENFORCED)"
    )
    columns += f" PARTITIONED BY ({partitions})" if partitions else ""
    insert = """INSERT INTO t VALUES
        (1, 'a b#号', 1.50, DATE '2021-03-04', TIMESTAMP '2021-03-04 05:06:07.089'),
        (2, '', 0.00, DATE '1999-12-31', TIMESTAMP '1999-12-31 23:59:59.000')"""
    options = options | {"write.tasks": 1}
    flink.sql(hudi_table("t", columns, tmp_path / "flink", options), insert)
    aglet.sql(f"{hudi_table('t', columns, tmp_path / 'aglet', options | {'hoodie.write.table.version': 5})}; {insert};")

    def spellings(path):
        bucket = ["left(_hoodie_file_name, 8)"] if "index.type" in options else []
        files = f"parquet.`{path}{'/*' * (partitions.count(',') + 1 if partitions else 0)}/*.parquet`"
        rows = spark("0.15.0").sql(
            f"SELECT {', '.join(['_hoodie_record_key', '_hoodie_partition_path', *bucket])} FROM {files}"
        )
        return sorted(list(row.values()) for row in rows)

    assert spellings(tmp_path / "aglet") == spellings(tmp_path / "flink")


@spark_versions
def test_we_finish_sparks_clustering_and_follow_its_overwrite(ours, peer, tmp_path, version):
    table = Table(tmp_path / "t", COW, version)
    spark = peer(NATIVE_WRITERS[version], {"hoodie.parquet.small.file.limit": 0})
    table.upsert(spark, range(10))
    table.upsert(spark, range(10, 20))
    spark.call("run_clustering", table, op="schedule")
    assert not table.instants(".replacecommit")
    table.check(ours)
    ours.command("cluster", table)
    assert len(table.instants(".replacecommit")) == 1
    table.check(ours, spark)

    table.model = {id: row for id, row in table.model.items() if id % 2 == 0}
    table.upsert(spark, [1, 21], options={"hoodie.datasource.write.operation": "insert_overwrite"})
    table.check(ours)
    table.upsert(ours)
    table.check(spark)


@spark_versions
def test_we_continue_after_sparks_cleaning_and_archival(ours, peer, tmp_path, version):
    table = Table(tmp_path / "t", MOR, version)
    spark = peer(NATIVE_WRITERS[version], SPARK_SHORT_RETENTION | {"hoodie.logfile.data.block.format": "parquet"})
    table.upsert(ours, range(12))
    (first_instant,) = table.instants("commit")
    for compaction in [None, "run", "run", "run", None]:
        table.upsert(spark, compaction=compaction)
    assert first_instant not in table.instants("commit")
    table.check(ours)
    table.upsert(ours, compaction="run")
    table.check(spark, query_type="read_optimized")


@pytest.mark.parametrize("version", [8, 9])
def test_we_merge_and_compact_partial_updates(aglet, spark, tmp_path, version):
    sql, path = spark(NATIVE_WRITERS[version]).sql, tmp_path / "t"
    properties = "type = 'mor', primaryKey = 'id', preCombineField = 'ts', hoodie.metadata.enable = 'false'"
    sql(f"""CREATE TABLE partial (id INT, ts BIGINT, a STRING, b STRING) USING hudi
            LOCATION '{path}' TBLPROPERTIES ({properties})""")
    sql("INSERT INTO partial SELECT int(id), 1, 'a', 'b' FROM range(1, 5)")
    for ts, (column, ids) in enumerate([("a", "2, 4"), ("b", "3, 5")], start=2):
        changes = f"SELECT int(id) AS id, {ts}L AS ts, 'new' AS {column} FROM range({ids})"
        sql(f"""MERGE INTO partial t USING ({changes}) s ON t.id = s.id
                WHEN MATCHED THEN UPDATE SET {column} = s.{column}, ts = s.ts""")
    expected = [[1, 1, "a", "b"], [2, 2, "new", "b"], [3, 3, "new", "new"], [4, 3, "a", "new"]]

    ddl = hudi_table("t", "(id INT PRIMARY KEY NOT ENFORCED, ts BIGINT, a STRING, b STRING)", path, {"table.type": MOR})
    assert sorted(list(row.values()) for row in aglet.query(f"{ddl}; SELECT * FROM t;")) == expected
    aglet.run("compact", "--path", path, "--schedule")
    rows = spark(NATIVE_WRITERS[version]).read(path, options={QUERY_TYPE: "read_optimized"})
    assert sorted(list(row.values()) for row in rows) == expected


@spark_versions
def test_columns_added_and_widened_in_turns(aglet, spark, peer, tmp_path, version):
    release, table = NATIVE_WRITERS[version], Table(tmp_path / "t", MOR, version)
    options = peer(release).write_options(table, {"hoodie.datasource.write.partitionpath.field": None})

    def ddl(columns):
        return hudi_table(
            "t", f"(id INT PRIMARY KEY NOT ENFORCED, ts BIGINT, {columns})", table.path, {"table.type": MOR}
        )

    def lists(rows):
        return sorted(list(row.values()) for row in rows)

    spark(release).write(table.path, "SELECT * FROM VALUES (1, 1L, 1), (2, 1L, NULL), (3, 1L, 3) v(id, ts, n)", options)
    spark(release).write(
        table.path, "SELECT * FROM VALUES (2, 2L, 2, 'a'), (4, 2L, NULL, NULL) v(id, ts, n, a)", options
    )
    expected = [[1, 1, 1, None], [2, 2, 2, "a"], [3, 1, 3, None], [4, 2, None, None]]
    assert lists(aglet.query(f"{ddl('n INT, a STRING')}; SELECT * FROM t;")) == expected

    aglet.sql(f"{ddl('n BIGINT, a STRING, b STRING')}; INSERT INTO t VALUES (3, 3, 30000000000, 'a', 'b');")
    expected = [[*row, None] if row[0] != 3 else [3, 3, 30000000000, "a", "b"] for row in expected]
    assert lists(spark(release).read(table.path)) == expected


def test_a_column_renamed_by_spark_is_refused_and_an_added_one_is_read(aglet, spark, tmp_path):
    sql, path = spark("1.2.0").sql, tmp_path / "t"
    query = f"{hudi_table('t', '(id INT PRIMARY KEY NOT ENFORCED, b STRING)', path, {})}; SELECT * FROM t;"
    settings = ["hoodie.schema.on.read.enable", "hoodie.datasource.write.schema.allow.auto.evolution.column.drop"]
    for key in settings:
        sql(f"SET {key} = true")
    try:
        properties = "primaryKey = 'id', hoodie.metadata.enable = 'false'"
        sql(f"CREATE TABLE renamed (id INT, a STRING) USING hudi LOCATION '{path}' TBLPROPERTIES ({properties})")
        sql("INSERT INTO renamed VALUES (1, 'a')")
        sql("ALTER TABLE renamed ADD COLUMNS (b STRING)")
        assert aglet.query(query) == [{"id": 1, "b": None}]
        sql("ALTER TABLE renamed RENAME COLUMN a TO c")
        assert "was renamed to" in aglet.error(query)
    finally:
        for key in settings:
            sql(f"RESET {key}")
