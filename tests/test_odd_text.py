"""Values and names with slashes, quotes and control characters stay text in every path, URL and query."""

import re
import shutil

import pytest

from tests.support.aglet import with_clause
from tests.support.catalogs import use

COLUMNS = "(id STRING PRIMARY KEY NOT ENFORCED, p STRING) PARTITIONED BY (p)"
FOLDERS = ["it's", 'a"b', "a`b", "a\\b", "50%", "%2e%2e", "%2Fx", "a b+c", "a?op=DELETE&b#c", "a;b=c", "x' OR '1'='1"]
FOLDERS += ["a\tb", "a\nb", "\x01", "<&>", "é", "..a", "a..", "_a", ".a", "x/y", "a:b", "{a,b}*[c]"]
NO_FOLDERS = ["..", "../up", "a/../../up", "/up", ".", "a/", "a//b", "a\0b", ".hoodie", "a/.hoodie", ".HOODIE/.temp"]
NO_FOLDERS += [".a.crc", ".aglet-temporary-1"]
KEYS = FOLDERS + NO_FOLDERS


def text(value):
    return "U&'" + "".join(f"\\{ord(c):04x}" for c in value) + "'"


def name(value):
    return "`" + value.replace("`", "``") + "`"


def insert(rows):
    return "INSERT INTO t VALUES " + ", ".join(f"({text(key)}, {text(p)})" for key, p in rows) + ";"


def pairs(rows):
    return sorted((row["id"], row["p"]) for row in rows)


def declare(options=None):
    return (
        f"CREATE TABLE t {COLUMNS} {with_clause({'connector': 'hudi', 'path': '${WAREHOUSE}/t', **(options or {})})};"
    )


def rows_in(folders):
    return sorted((key, folders[i % len(folders)]) for i, key in enumerate(KEYS))


@pytest.mark.parametrize(
    "options", [{}, {"hoodie.datasource.write.partitionpath.urlencode": True}], ids=["plain", "url"]
)
def test_spark_reads_odd_keys_and_partitions(aglet, spark, options):
    # Spark misreads a plain folder with a colon, an equals sign or an escape, as docs/on-disk.md tells.
    rows = rows_in(
        [*FOLDERS, "../up", "/up", "a\0b"] if options else [p for p in FOLDERS if not re.search("[:=]|%2", p)]
    )
    create = declare({"table.type": "MERGE_ON_READ", **options})
    aglet.sql(create + insert(rows) + insert(rows))
    assert [path.name for path in aglet.warehouse.iterdir()] == ["t"]
    assert pairs(aglet.query(create + "SELECT * FROM t;")) == rows
    lookups = "".join(f"SELECT * FROM t WHERE p = {text(p)} AND id = {text(key)};" for key, p in rows)
    assert pairs(aglet.query(create + lookups)) == rows
    assert pairs(spark("1.2.0").read(aglet.warehouse / "t", "id", "p")) == rows


def test_a_value_that_can_name_no_folder_is_refused(aglet):
    aglet.sql(declare() + insert([("k", "a")]))
    for value in NO_FOLDERS:
        assert "cannot name a folder" in aglet.error(declare() + insert([("k", value)])), value
    assert [path.name for path in aglet.warehouse.iterdir()] == ["t"]
    assert pairs(aglet.query(declare() + "SELECT * FROM t;")) == [("k", "a")]


def test_a_new_partition_may_not_nest_with_another(aglet):
    """Spark would silently miss the inner one."""
    rows = [("1", "2024/01/02"), ("2", "2024/01/03"), ("3", "a"), ("4", "a-b/c")]
    aglet.sql(declare() + insert(rows) + "INSERT INTO t VALUES ('5', CAST(NULL AS STRING));")
    for new, other in [("a/b", "a"), ("a/b/c", "a"), ("2024", "2024/01/02"), ("2024/01", "2024/01/02")]:
        error = aglet.error(declare() + insert([("1", "a"), ("6", new)]))
        assert f"new partition '{new}'" in error and f"the partition '{other}'" in error and "urlencode" in error
    for operation in ("upsert", "insert"):
        values = [operation, f"{operation}/b"]
        error = aglet.error(declare({"write.operation": operation}) + insert(zip("67", values, strict=True)))
        assert all(f"'{value}'" in error for value in values)
    assert pairs(aglet.query(declare() + "SELECT * FROM t;")) == [*rows, ("5", None)]


def test_partitions_that_nest_already_go_on_working(aglet):
    aglet.sql(declare() + insert([("1", "a")]))
    outer = aglet.warehouse / "t/a"
    (outer / "b").mkdir()
    shutil.copy(outer / ".hoodie_partition_metadata", outer / "b")
    rows = [("1", "a"), ("2", "a/b"), ("3", "a")]
    aglet.sql(declare() + insert(rows))
    assert pairs(aglet.query(declare() + "SELECT * FROM t;")) == rows


@pytest.mark.parametrize("kind", ["s3", "hdfs"])
def test_odd_partitions_stay_text_in_urls(aglet, store, kind):
    place = store(kind)
    rows = rows_in([folder for folder in FOLDERS if kind == "s3" or ":" not in folder])
    create = f"CREATE TABLE t {COLUMNS} {place.table()};"
    aglet.sql(create + insert(rows) + insert(rows) + insert(rows))
    assert (
        "cleaned"
        in aglet.run("clean", f"{place.path}/t", "--min-retention=0s", "--clean-retain-commits=1", *place.flags).stderr
    )
    assert pairs(aglet.query(create + "SELECT * FROM t;")) == rows
    # A marker that could not be deleted would be left over.
    aglet.run("verify", f"{place.path}/t", *place.flags)


def test_odd_partitions_stay_text_in_a_sync(aglet, service):
    folders = [folder for folder in FOLDERS if folder.isprintable()]
    aglet.sql(use(service) + f"CREATE TABLE t {COLUMNS};" + insert(rows_in(folders)))
    aglet.sql(use(service) + insert([("more", "x' OR '1'='1"), ("and more", "z' OR p LIKE '%")]))
    assert sorted(service.partitions("t")) == sorted((p,) for p in [*folders, "z' OR p LIKE '%"])


def test_odd_names_leave_no_catalog(aglet, catalog, tmp_path):
    for odd in ["..", "../up", "/up", "a/b", ".hoodie", "a\tb"]:
        for statement in (f"CREATE DATABASE {name(odd)};", f"CREATE TABLE {name(odd)} (uuid INT);"):
            assert name(odd) in aglet.error(use(catalog) + statement), statement
    assert aglet.query(use(catalog) + "SHOW TABLES;") == [] and not list(tmp_path.rglob("up"))


def test_odd_names_and_values_stay_text_in_a_join(aglet):
    a, b = name('a"; DROP TABLE x; --'), name("b') OR `1`=1 /*")
    values = ", ".join(f"({text(key)}, {number})" for number, key in enumerate(KEYS))
    script = f"CREATE VIEW {a} AS SELECT * FROM (VALUES {values}) AS v({a}, {b});"
    script += f"""SELECT l.{a} AS id, sum(r.{b}) AS p FROM {a} l JOIN {a} r ON l.{a} = r.{a}
        WHERE l.{a} <> {text("x' OR '1'='1")} GROUP BY l.{a} ORDER BY l.{a};"""
    assert pairs(aglet.query(script)) == sorted((key, n) for n, key in enumerate(KEYS) if key != "x' OR '1'='1")


def test_a_column_that_hudi_cannot_name_is_refused(aglet):
    for odd in ["../up", "a'b", "a\nb", ".hoodie"]:
        options = {
            "connector": "hudi",
            "path": "${WAREHOUSE}/t",
            "hoodie.datasource.write.hive_style_partitioning": True,
        }
        create = f"CREATE TABLE t (uuid INT, {name(odd)} INT) PARTITIONED BY ({name(odd)}) {with_clause(options)};"
        assert "column" in aglet.error(create + "INSERT INTO t VALUES (1, 2);"), odd
    assert not list(aglet.warehouse.iterdir())


def test_odd_names_and_keys_stay_text_in_mysql(aglet, mysql):
    table, key = "t`; DROP TABLE kept; -- '\"\\%", "k` = 1 OR '\\"
    mysql.sql("CREATE TABLE kept (a INT)")
    mysql.sql(f"CREATE TABLE {name(table)} ({name(key)} VARCHAR(40) COLLATE utf8mb4_bin PRIMARY KEY)")
    mysql.sql(f"INSERT INTO {name(table)} VALUES " + ", ".join(f"(x'{value.encode().hex()}')" for value in KEYS))
    pattern = "".join(c if c.isalnum() else "\\" + c for c in table)
    options = mysql.cdc_options(pattern) | {"scan.incremental.snapshot.chunk.size": 2}
    script = f"CREATE TABLE s ({name(key)} STRING PRIMARY KEY NOT ENFORCED) {with_clause(options)};"
    assert sorted(row["id"] for row in aglet.query(script + f"SELECT {name(key)} AS id FROM s;")) == sorted(KEYS)
    assert not mysql.sql("SELECT * FROM kept")
