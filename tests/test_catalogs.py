"""Hudi's catalogs in 'dfs' and 'hms' mode, and DLF's. Each script is a new process, so only what was stored lasts."""

from pathlib import Path

import pytest

from tests.support.aglet import with_clause
from tests.support.catalogs import REAL_TIME_FORMAT, HmsService, use
from tools.peers.dlf import ACCESS_KEY_SECRET
from tools.peers.metastore import VERSIONS, hive_types
from tools.peers.s3 import BUCKET, SECRET
from tools.peers.server import free_ports, write_site_file

ORDERS = """CREATE TABLE orders (id INT PRIMARY KEY NOT ENFORCED, ts INT, region STRING) PARTITIONED BY (region)
WITH ('connector' = 'hudi', 'table.type' = 'MERGE_ON_READ');\n"""
FILL = "INSERT INTO orders VALUES (1, 1, 'east'), (2, 1, 'west');\n"


def values(rows):
    return sorted(tuple(row.values()) for row in rows)


def shown(aglet, service, table):
    return aglet.sql(use(service) + f"SHOW CREATE TABLE {table};").stdout


def folder_of(aglet, service, table):
    (folder,) = Path(service.warehouse).glob(f"{service.database}*/{table}")
    assert str(folder) in shown(aglet, service, table)
    return folder


def test_a_table_is_found_by_name_and_its_script_runs_twice(aglet, catalog):
    script = f"CREATE CATALOG c {with_clause(catalog.options)}; CREATE DATABASE c.{catalog.database} COMMENT 'ours';"
    script += f"USE c.{catalog.database};" + ORDERS
    assert aglet.query(script + "SELECT * FROM orders;") == []
    second = aglet.sql(script + FILL)
    assert second.stderr.count("already exists") == 2
    assert values(aglet.query(script + FILL + "SELECT * FROM orders;")) == [(1, 1, "east"), (2, 1, "west")]
    assert values(aglet.query(use(catalog) + "SHOW PARTITIONS orders;")) == [("region=east",), ("region=west",)]
    assert {(catalog.database,), ("default",)} <= set(values(aglet.query(use(catalog) + "SHOW DATABASES;")))
    assert ("orders",) in values(aglet.query(use(catalog) + "SHOW TABLES;"))
    for old, new in [
        ("ts INT", "ts BIGINT"),
        ("MERGE_ON_READ", "COPY_ON_WRITE"),
        ("'hudi',", "'hudi', 'write.tasks' = '2',"),
    ]:
        assert "another definition" in aglet.error(use(catalog) + ORDERS.replace(old, new))


def test_all_of_a_definition_is_kept(aglet, catalog):
    wide = "".join(f"column_{i} VARCHAR(7) COMMENT '第 {i} 列', " for i in range(80))
    create = f"""CREATE TABLE t (
      `Id` SMALLINT NOT NULL COMMENT '{"é" * 200}', twice AS `Id` * 2, at_0 TIMESTAMP(0), instant TIMESTAMP_LTZ(3),
      nested ROW<a ARRAY<TINYINT>, m MAP<STRING, CHAR(2)>>, {wide}
      WATERMARK FOR at_0 AS at_0 - INTERVAL '5' SECOND, PRIMARY KEY (`Id`) NOT ENFORCED
    ) COMMENT 'it''s ours' WITH ('connector' = 'hudi', 'compaction.delta_commits' = '2', 'team' = 'a=b');"""
    columns = (
        aglet.sql(create + "SHOW CREATE TABLE t;").stdout.split("CREATE TABLE")[1].partition("\n")[2].split("WITH")[0]
    )
    aglet.sql(use(catalog) + create + "INSERT INTO t (`Id`) VALUES (CAST(4 AS SMALLINT));")
    text = shown(aglet, catalog, "t")
    assert columns in text and "'team' = 'a=b'" in text and "aglet.definition" not in text and "spark" not in text
    assert aglet.query(use(catalog) + create + "SELECT twice FROM t;") == [{"twice": 8}]
    aglet.sql(use(catalog) + text[text.index("CREATE TABLE") :])


def test_a_multiset_column_is_kept(aglet, dfs_service):
    aglet.sql(use(dfs_service) + "CREATE TABLE t (id INT PRIMARY KEY, tags MULTISET<STRING>);")
    assert "MULTISET<STRING>" in shown(aglet, dfs_service, "t")


def test_alter_adds_columns_and_changes_options(aglet, catalog):
    aglet.sql(use(catalog) + ORDERS + "ALTER TABLE orders ADD early INT; INSERT INTO orders VALUES (1, 1, 'east', 5);")
    aglet.sql(
        use(catalog)
        + "ALTER TABLE orders ADD note VARCHAR(9) COMMENT 'new'; ALTER TABLE orders SET ('clean.retain_commits' = '7');"
    )
    assert "note" in aglet.run("inspect", folder_of(aglet, catalog, "orders")).stdout
    rows = aglet.query(use(catalog) + "INSERT INTO orders VALUES (2, 1, 'east', 6, 'x'); SELECT * FROM orders;")
    assert values(rows) == [(1, 1, "east", 5, None), (2, 1, "east", 6, "x")]
    assert "'clean.retain_commits' = '7'" in shown(aglet, catalog, "orders")
    aglet.sql(use(catalog) + "ALTER TABLE orders RESET ('clean.retain_commits');")
    before = shown(aglet, catalog, "orders")
    assert "clean.retain_commits" not in before and "`note` VARCHAR(9) COMMENT 'new'" in before
    for change, message in {
        "SET ('table.type' = 'COPY_ON_WRITE')": "'table.type' is fixed",
        "SET ('precombine.field' = 'id')": "'write.precombine.field' is fixed",
        "SET ('path' = '/elsewhere')": "'path' is fixed",
        "SET ('compaction.delta_commits' = 'often')": "'compaction.delta_commits' must be a whole number",
        "ADD must INT NOT NULL": "cannot be NOT NULL",
        "ADD nanos TIMESTAMP(9)": "Hudi cannot store TIMESTAMP(9)",
    }.items():
        assert message in aglet.error(use(catalog) + f"ALTER TABLE orders {change};")
    assert shown(aglet, catalog, "orders") == before


def test_a_column_that_another_writer_adds_shows_by_name(aglet, catalog):
    aglet.sql(use(catalog) + ORDERS + FILL)
    path = folder_of(aglet, catalog, "orders")
    options = {"connector": "hudi", "path": path}
    by_path = f"CREATE TABLE p (id INT, ts BIGINT, region STRING, more STRING) {with_clause(options)};"
    aglet.sql(by_path + "INSERT INTO p VALUES (1, 5000000000, 'east', 'x');")
    assert values(aglet.query(use(catalog) + "SELECT * FROM orders;")) == [
        (1, 5000000000, "east", "x"),
        (2, 1, "west", None),
    ]


def test_drop_deletes_the_catalogs_own_files(aglet, catalog):
    aglet.sql(use(catalog) + ORDERS + FILL)
    folder = folder_of(aglet, catalog, "orders")
    assert "not empty" in aglet.error(use(catalog) + f"USE `default`; DROP DATABASE {catalog.database};")
    (folder / ".hoodie" / "hoodie.properties").write_text("damaged")
    assert aglet.query(use(catalog) + "DROP TABLE orders; SHOW TABLES;") == []
    assert not folder.exists()
    assert aglet.query(use(catalog) + ORDERS + "SELECT * FROM orders;") == []
    databases = aglet.query(
        use(catalog) + FILL + f"USE `default`; DROP DATABASE {catalog.database} CASCADE; SHOW DATABASES;"
    )
    assert (catalog.database,) not in values(databases) and not folder.exists()


def test_drop_leaves_external_tables_and_files_that_were_there_before(aglet, service):
    theirs = aglet.warehouse / "theirs"
    theirs.mkdir()
    (theirs / "notes.txt").write_text("precious")
    aglet.sql(use(service, **{"table.external": True}) + ORDERS + FILL)
    external = folder_of(aglet, service, "orders")
    adopting = aglet.sql(
        use(service)
        + f"CREATE TABLE in_theirs (uuid INT) WITH ('connector' = 'hudi', 'path' = '{theirs}');"
        + f"CREATE TABLE again (id INT, ts INT, region STRING) WITH ('connector' = 'hudi', 'path' = '{external}');"
        + "DROP TABLE in_theirs; DROP TABLE orders; SELECT * FROM again;"
    )
    assert adopting.stderr.count("DROP TABLE will leave") == 2 and "west" in adopting.stdout
    assert service.table_names() == ["again"]
    aglet.sql(use(service) + f"USE `default`; DROP DATABASE {service.database} CASCADE;")
    assert (theirs / "notes.txt").exists()
    assert len(aglet.query(use(service) + ORDERS + "SELECT * FROM orders;")) == 2


def rename_and_check(aglet, service):
    aglet.sql(use(service) + ORDERS + FILL + "ALTER TABLE orders RENAME TO sales;")
    assert service.table_names() == ["sales", "sales_ro", "sales_rt"]
    location = service.entry("sales").location
    for name in service.table_names():
        entry = service.entry(name)
        assert entry.location == location and entry.serde_parameters["path"].endswith(location)
        assert service.partitions(name)["east",][0] == f"{location}/east"
    rows = aglet.query(use(service) + "INSERT INTO sales VALUES (3, 1, 'north'); SELECT id FROM sales;")
    assert values(rows) == [(1,), (2,), (3,)] and len(service.partitions("sales_rt")) == 3
    if location.endswith("/orders"):
        assert "holds the table `sales`" in aglet.error(use(service) + ORDERS)
    aglet.sql(use(service) + "DROP TABLE sales;")
    assert service.table_names() == [] and not Path(location).exists()


@pytest.mark.parametrize("version", VERSIONS)
def test_rename_and_drop_in_each_metastore(aglet, metastores, version):
    rename_and_check(aglet, HmsService(metastores(version)))


def test_rename_in_dlf_and_not_in_a_folder(aglet, dlf_service, dfs_service):
    rename_and_check(aglet, dlf_service)
    assert "cannot be renamed" in aglet.error(use(dfs_service) + ORDERS + "ALTER TABLE orders RENAME TO sales;")


def test_the_views_of_a_table_are_usable_by_name(aglet, service):
    aglet.sql(use(service) + ORDERS + FILL + "INSERT INTO orders_rt VALUES (1, 2, 'east');")
    assert service.table_names() == ["orders", "orders_ro", "orders_rt"]
    assert service.entry("orders").formats[0] == REAL_TIME_FORMAT
    for name, ts in [("ORDERS", 2), ("orders_rt", 2), ("orders_ro", 1)]:
        assert aglet.query(use(service) + f"SELECT ts FROM {name} WHERE id = 1;") == [{"ts": ts}]
    aglet.sql(use(service) + "DROP TABLE orders_ro;")
    assert len(aglet.query(use(service) + "SELECT * FROM orders;")) == 2


def test_other_connectors_last_for_the_session(aglet, catalog):
    source = "CREATE TABLE g (id INT) WITH ('connector' = 'datagen', 'number-of-rows' = '3');"
    process = aglet.sql(use(catalog) + source + source + "SELECT * FROM g; SHOW TABLES;", "--format", "json")
    assert len(process.rows) == 4 and "`g` lasts for this session" in process.stderr
    assert aglet.query(use(catalog) + "SHOW TABLES;") == []


def test_a_table_that_is_not_hudis_is_left_alone(aglet, hms_service):
    aglet.sql(use(hms_service))
    types = hive_types()
    storage = types.StorageDescriptor([types.FieldSchema("a", "int")], serdeInfo=types.SerDeInfo())
    with hms_service.server.client() as client:
        client.create_table(types.Table("orders", hms_service.database, sd=storage))
    for statement in ("SELECT * FROM orders;", "DROP TABLE orders;", ORDERS):
        assert "is not a Hudi table" in aglet.error(use(hms_service) + statement)
    assert hms_service.table_names() == ["orders"]


def test_a_refused_table_leaves_nothing(aglet, catalog):
    for table, message in {
        "`../up` (uuid INT)": "`../up`",
        "`a/b` (uuid INT)": "`a/b`",
        "t (a INT)": "needs a PRIMARY KEY",
        "t (uuid INT, t TIMESTAMP(9))": "Hudi cannot store",
        "t (uuid INT) WITH ('read.streaming.enabled' = 'maybe')": "'read.streaming.enabled' must be",
        "nowhere.t (uuid INT)": "`nowhere` does not exist",
    }.items():
        assert message in aglet.error(use(catalog) + f"CREATE TABLE {table};")
    assert "`..`" in aglet.error(use(catalog) + "DROP DATABASE `..` CASCADE;")
    assert aglet.query(use(catalog) + "SHOW TABLES;") == []
    assert not list(Path(catalog.warehouse).glob(f"{catalog.database}*/*/"))


def test_a_catalogs_options_are_defaults_for_its_tables(aglet, dfs_service):
    defaults = {"table.type": "MERGE_ON_READ", "precombine.field": "a", "default-database": "main"}
    script = f"CREATE CATALOG c {with_clause(dfs_service.options | defaults)}; USE CATALOG c;"
    script += "CREATE TABLE t (uuid INT, a INT, b INT) WITH ('write.precombine.field' = 'b');"
    rows = aglet.query(script + "INSERT INTO t VALUES (1, 9, 1), (1, 1, 9); SELECT b FROM c.main.t;")
    assert rows == [{"b": 9}] and "MERGE_ON_READ" in aglet.sql(script + "SHOW CREATE TABLE t;").stdout


def test_a_bad_catalog_names_the_setting(aglet, tmp_path, dlf):
    write_site_file(tmp_path / "none" / "hive-site.xml", {})
    write_site_file(
        tmp_path / "dead" / "hive-site.xml", {"hive.metastore.uris": f"thrift://127.0.0.1:{free_ports(1)[0]}"}
    )
    hms = {"type": "hudi", "mode": "hms"}
    for options, message in [
        ({"type": "hudi"}, "'catalog.path' is required"),
        ({"type": "hudi", "mode": "glue"}, "'mode' must be one of dfs, hms"),
        ({"type": "hudi", "catalog.paht": "/a"}, "did you mean 'catalog.path'"),
        ({"type": "hive"}, "use 'type' = 'hudi' and 'mode' = 'hms'"),
        (hms | {"hive.conf.dir": tmp_path / "missing"}, "'hive.conf.dir'"),
        (hms | {"hive.conf.dir": tmp_path / "none"}, "hive.metastore.uris"),
        (hms | {"hive.conf.dir": tmp_path / "dead"}, "hive.metastore.uris"),
        ({"type": "dlf", **dlf.catalog_options(), "access.key.secret": "hunter2"}, "'access.key.secret'"),
    ]:
        error = aglet.error(f"CREATE CATALOG c {with_clause(options)};")
        assert message in error and "hunter2" not in error


def test_no_secret_is_stored_or_shown(aglet, catalog, tmp_path):
    (tmp_path / "pass").write_text("hunter3")
    secrets = {
        "hive_sync.password": "hunter1",
        "hive_sync.jdbc_url": "jdbc:hive2://localhost:1/;password=hunter2",
        "hadoop.fs.s3a.secret.key": f"${{file:{tmp_path}/pass}}",
        "hive_sync.username": "${env:WHO}",
    }
    script = "SET 's3.secret-key' = 'hunter5';" + use(catalog, **{"hadoop.fs.oss.accessKeySecret": "hunter6"})
    script += f"CREATE TABLE t (uuid INT) {with_clause(secrets | {'table.type': 'MERGE_ON_READ'})};"
    script += "INSERT INTO t VALUES (1); ALTER TABLE t SET ('hadoop.a.token' = 'hunter7');"
    script += "CREATE TABLE u LIKE t (EXCLUDING OPTIONS);"
    runs = [
        aglet.sql(script + "INSERT INTO t VALUES (2); SHOW CREATE TABLE t;", env={"WHO": "hunter4"}) for _ in range(2)
    ]
    assert "'hive_sync.password' is secret" in runs[0].stderr and "${env:WHO}" in runs[1].stdout
    seen = "".join(run.stdout + run.stderr for run in runs).encode()
    files = [file for file in Path(catalog.warehouse).glob(f"{catalog.database}*/**/*") if file.is_file()]
    seen += b"".join(file.read_bytes() for file in files)
    if hasattr(catalog, "entry"):
        seen += repr([catalog.entry(name) for name in catalog.table_names()]).encode()
    assert files and b"hunter" not in seen and ACCESS_KEY_SECRET.encode() not in seen


def test_a_table_whose_store_needs_its_own_secret_runs_twice(aglet, dlf_service, s3):
    options = {f"hadoop.{key}": value for key, value in s3.client_settings.items()}
    options["path"] = f"s3a://{BUCKET}/own-secret"
    script = (
        use(dlf_service)
        + f"CREATE TABLE t (uuid INT) {with_clause(options)}; INSERT INTO t VALUES (1); SELECT * FROM t;"
    )
    for _ in range(2):
        assert aglet.query(script) == [{"uuid": 1}]
    assert SECRET not in repr(dlf_service.entry("t"))
    assert "uuid" in aglet.sql(use(dlf_service) + "DESCRIBE t;").stdout
    aglet.sql(script + "DROP TABLE t;")
    assert b"<Key>" not in s3.request("GET", f"/{BUCKET}?list-type=2&prefix=own-secret")[2]


def test_a_catalog_in_an_object_store(aglet, dfs_service, s3):
    dfs_service.options |= {"catalog.path": f"s3://{BUCKET}/dfs-catalog", **s3.client_settings}
    aglet.sql(use(dfs_service))
    assert (dfs_service.database,) in values(
        aglet.query(f"CREATE CATALOG c {with_clause(dfs_service.options)}; USE CATALOG c; SHOW DATABASES;")
    )
    assert len(aglet.query(use(dfs_service) + ORDERS + FILL + "SELECT * FROM orders;")) == 2
    aglet.sql(use(dfs_service) + f"USE `default`; DROP DATABASE {dfs_service.database} CASCADE;")
    assert b"<Key>" not in s3.request("GET", f"/{BUCKET}?list-type=2&prefix=dfs-catalog")[2]
