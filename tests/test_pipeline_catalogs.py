"""A pipeline's entries in a metastore and in DLF, and what real Spark and Hive read after MySQL's tables change."""

from tests.support.catalogs import HUDI_IN_HIVE
from tests.support.pipelines import Pipeline, mysql_rows, same_rows

TYPES = {"cow": "COPY_ON_WRITE", "mor": "MERGE_ON_READ"}


def pipeline(aglet, mysql, service):
    """Each table has two partitions, so that old files stay beside new ones."""
    for table in TYPES:
        mysql.sql(f"""CREATE TABLE {table} (id INT PRIMARY KEY, gone TEXT, n INT, f FLOAT, p CHAR(1));
            INSERT INTO {table} VALUES (1, 'x', 1, 1.5, 'a'), (2, 'y', 2, 2.5, 'b'), (3, 'z', 3, 3.5, 'b')""")
    rules = [
        {"source-table": f"{mysql.name}.{table}", "partition-keys": "p", "table-options": f"table.type={table_type}"}
        for table, table_type in TYPES.items()
    ]
    return Pipeline(
        aglet,
        mysql,
        sink={f"catalog.properties.{key}": value for key, value in service.options.items()},
        pipeline={"schema.change.behavior": "evolve"},
        route=[{"source-table": rf"{mysql.name}.\.*", "sink-table": f"{service.database}.<>", "replace-symbol": "<>"}],
        transform=rules,
    )


def alter(mysql, statements):
    for table in TYPES:
        mysql.sql(statements.replace("@", table))


WIDEN = "ALTER TABLE @ MODIFY n BIGINT, MODIFY f DOUBLE, ADD c TEXT"
CHANGE_ROW = "UPDATE @ SET n = 1e10, f = 0.1, c = 'new' WHERE id = 2"
CONVERT = "ALTER TABLE @ DROP gone, MODIFY f TEXT; DELETE FROM @ WHERE p = 'a'"


def test_entries_follow_the_tables_with_no_restart(aglet, mysql, service):
    job = pipeline(aglet, mysql, service).start()

    def await_columns(expected):
        def columns(name):
            try:
                return " ".join(f"{column}:{kind}" for column, kind, _ in service.entry(name).columns[5:])
            except Exception:  # There is no such entry at the moment.
                return None

        job.wait_until(lambda: all(columns(name) == expected for name in ("cow", "mor", "mor_ro", "mor_rt")))

    await_columns("id:int gone:string n:int f:float")
    alter(mysql, WIDEN)
    await_columns("id:int gone:string n:bigint f:double c:string")
    alter(mysql, CONVERT)
    await_columns("id:int n:bigint f:string c:string")
    job.stop()
    assert list(service.partitions("mor_rt")) == [("b",)]


def test_spark_and_hive_read_old_files_beside_new_ones(aglet, mysql, hms_service, spark, hive):
    lake = pipeline(aglet, mysql, hms_service)
    lake.catch_up()
    for statements, reloads in [(f"{WIDEN}; {CHANGE_ROW}", False), (CONVERT, True)]:
        alter(mysql, statements)
        assert ("loading it again" in lake.catch_up().stderr) == reloads
        for table in TYPES:
            expected = mysql_rows(mysql, table)
            query = f"SELECT {', '.join(expected[0])} FROM {hms_service.database}.{table}"
            for release in ("0.15.0", "1.2.0"):
                spark(release).by_name(hms_service.hive_site, f"REFRESH TABLE {hms_service.database}.{table}")
                assert same_rows(spark(release).by_name(hms_service.hive_site, query), expected), (release, table)
            for version in HUDI_IN_HIVE:
                # docs/catalogs.md tells of this setting.
                settings = hms_service.hive_site | {"hoodie.file.group.reader.enabled": "false"}
                lines = hive(version).sql(settings, query)
                rows = [{k: None if v == "NULL" else v for k, v in zip(expected[0], x, strict=True)} for x in lines]
                assert same_rows(rows, expected), (version, table, rows)
