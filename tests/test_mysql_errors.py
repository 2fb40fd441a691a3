"""What is wrong gets one clear message, and leaves either nothing or a table that is exact up to that point."""

from pathlib import Path

import pytest

from tests.support.cdc import (
    COLUMNS,
    EARLIEST,
    create_names,
    mirror,
    mirrored,
    purge_binlog,
    source,
    target,
)


def refusal(aglet, database, options=None, columns=COLUMNS):
    error = aglet.error(mirror(database, columns=columns, options=options))
    (message,) = [line for line in error.splitlines() if not line.startswith("[INFO]")]
    assert "abc123" not in error
    assert not list(aglet.warehouse.iterdir())
    return message


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"password": "abc123-wrong"}, "Access denied for user 'root'"),
        ({"password": None}, "'password' is required"),
        ({"table-name": "missing"}, "missing' doesn't exist"),
        ({"database-name": "missing"}, "Unknown database 'missing'"),
        ({"table-name": "t_[0-9]+"}, "or matches them as patterns"),
        ({"table-name": "t_[0-9"}, "option 'table-name'"),
        ({"server-timezone": "UTC"}, "did you mean 'server-time-zone'"),
        ({"server-time-zone": "Mars/Olympus"}, "'server-time-zone' must be"),
        ({"server-id": "9-1"}, "'server-id' must be"),
        ({"scan.startup.mode": "timestamp"}, "'scan.startup.timestamp-millis' is required"),
        ({"scan.startup.mode": "specific-offset", "scan.startup.specific-offset.gtid-set": "x"}, "must be GTIDs"),
        ({"aglet.ssl.ca": "missing.pem"}, "'aglet.ssl.ca' must name a PEM file"),
    ],
)
def test_a_bad_option(aglet, mysql, options, message):
    create_names(mysql, 1)
    assert message in refusal(aglet, mysql, options)


@pytest.mark.parametrize(
    ("stored", "declared", "message"),
    [
        ("name TEXT", "nmae STRING", "no column `nmae`; did you mean `name`?"),
        ("name TEXT", "name INT", "`name` is text in MySQL, which INT cannot hold"),
        ("name TEXT CHARSET armscii8", "name STRING", "character set armscii8"),
    ],
)
def test_a_bad_column(aglet, mysql, stored, declared, message):
    mysql.sql(f"CREATE TABLE t (id INT PRIMARY KEY, {stored})")
    assert message in refusal(aglet, mysql, columns=f"id INT PRIMARY KEY NOT ENFORCED, {declared}")


@pytest.mark.parametrize(
    ("change", "message"), [("DROP PRIMARY KEY", "no primary key"), ("ENGINE = MyISAM", "not an InnoDB table")]
)
def test_a_table_that_cannot_be_followed(aglet, mysql, change, message):
    create_names(mysql, 1)
    mysql.sql(f"ALTER TABLE t {change}")
    assert message in refusal(aglet, mysql)


@pytest.mark.parametrize("missing", ["SELECT", "REPLICATION CLIENT", "REPLICATION SLAVE"])
def test_a_missing_privilege(aglet, mysql, missing):
    create_names(mysql, 1)
    granted = ", ".join({"INSERT", "SELECT", "REPLICATION CLIENT", "REPLICATION SLAVE"} - {missing})
    mysql.sql(f"CREATE USER {mysql.name} IDENTIFIED BY 'abc123'; GRANT {granted} ON *.* TO {mysql.name}")
    assert missing in refusal(aglet, mysql, {"username": mysql.name})


def test_a_server_that_is_set_up_wrongly_or_is_down(aglet, private_mysql):
    database = private_mysql("--binlog-format=MIXED", "--binlog-row-image=MINIMAL", "--binlog-do-db=other")
    create_names(database, 1)
    assert "binlog_format = MIXED; it must be ROW" in refusal(aglet, database)
    database.sql("SET GLOBAL binlog_format = ROW")
    assert "binlog_row_image = MINIMAL; it must be FULL" in refusal(aglet, database)
    database.sql("SET GLOBAL binlog_row_image = FULL")
    assert "binlog-do-db" in refusal(aglet, database)
    database.server.kill()
    assert f"127.0.0.1:{database.server.port}: Can't connect" in refusal(aglet, database)


def test_a_certificate_that_is_not_trusted(aglet, mysql):
    create_names(mysql, 1)
    options = {"jdbc.properties.sslMode": "VERIFY_CA"}
    assert "certificate is not trusted" in refusal(aglet, mysql, options)
    aglet.sql(mirror(mysql, options=options), env={"SSL_CERT_FILE": mysql.sql("SELECT @@datadir")[0][0] + "ca.pem"})
    assert mirrored(aglet) == [(1, "test1")]


def test_an_unwritable_path(aglet, mysql):
    create_names(mysql, 1)
    (aglet.warehouse / "file").touch()
    script = source(mysql) + target(path="${WAREHOUSE}/file/target") + "INSERT INTO target SELECT * FROM source;"
    assert f"{aglet.warehouse}/file" in aglet.error(script)
    assert [path.name for path in aglet.warehouse.iterdir()] == ["file"]


def test_a_value_that_does_not_fit_waits_for_a_wider_declaration(aglet, mysql):
    create_names(mysql, 100)
    assert '"test100"' in aglet.error(mirror(mysql, columns=COLUMNS.replace("100", "6")))
    aglet.sql(mirror(mysql))
    assert mirrored(aglet) == mysql.sql("SELECT * FROM t")


@pytest.mark.parametrize(
    ("statements", "message"),
    [
        ("TRUNCATE t", "was truncated"),
        ("CREATE TABLE u LIKE t; DROP TABLE t; CREATE TABLE t LIKE u", "was dropped"),
        ("CREATE TABLE u LIKE t; RENAME TABLE t TO old, u TO t", "was swapped"),
        ("ALTER TABLE t DROP name, ADD name VARCHAR(100)", "was altered"),
        ("SET binlog_format = STATEMENT; UPDATE t SET name = 'x'", "binlog_format must be ROW"),
        ("SET binlog_row_image = MINIMAL; UPDATE t SET name = 'x'", "binlog_row_image must be FULL"),
    ],
)
def test_what_cannot_be_followed_stops_the_job_after_all_before_it(aglet, mysql, statements, message):
    create_names(mysql, 10)
    aglet.sql(mirror(mysql))
    mysql.sql("UPDATE t SET name = 'before' WHERE id < 4")
    expected = mysql.sql("SELECT * FROM t")
    mysql.sql(f"{statements}; INSERT INTO t (id, name) VALUES (99, 'after')")
    for _ in range(2):
        error = aglet.error(mirror(mysql))
        assert message in error
        assert "aglet reset PATH" in error
        assert mirrored(aglet) == expected


def test_old_events_with_other_columns(aglet, mysql):
    create_names(mysql, 1)
    mysql.sql("SET sql_log_bin = 0; CREATE TABLE u LIKE t; SET sql_log_bin = 1; INSERT INTO u SELECT * FROM t")
    mysql.sql("ALTER TABLE u ADD extra INT FIRST")
    options = EARLIEST | {"table-name": "u"}
    assert "have 2 columns, where 3 were expected" in aglet.error(mirror(mysql, options=options))


@pytest.mark.parametrize("loss", [purge_binlog, lambda database: database.sql("DO SLEEP(1); RESET MASTER")])
def test_a_position_that_the_server_no_longer_has(aglet, private_mysql, loss):
    database = private_mysql()
    database.sql("RESET MASTER")
    create_names(database, 10)
    aglet.sql(mirror(database))
    loss(database)
    for _ in range(5):  # After a reset, a file of the same name grows past the stored offset.
        database.sql("UPDATE t SET name = UUID()")
    error = aglet.error(mirror(database))
    assert "purged or reset" in error
    assert "aglet reset PATH" in error


def test_another_server_at_the_same_address(aglet, private_mysql):
    database = private_mysql("--gtid-mode=OFF")
    create_names(database, 1)
    aglet.sql(mirror(database))
    ((folder,),) = database.sql("SELECT @@datadir")
    database.server.kill()
    Path(folder, "auto.cnf").unlink()
    database.server.start()
    error = aglet.error(mirror(database))
    assert "a different one" in error
    assert "aglet reset PATH" in error
    database.sql("INSERT INTO t VALUES (2, 'new'); UPDATE t SET name = 'changed'")
    aglet.run("reset", aglet.warehouse / "target")
    aglet.sql(mirror(database))
    assert mirrored(aglet) == [(1, "changed"), (2, "changed")]


def test_starts_that_need_what_has_been_purged(aglet, private_mysql):
    database = private_mysql()
    create_names(database, 1)
    ((gtids,),) = database.sql("SELECT @@gtid_executed")
    with database.connect() as connection, connection.cursor() as cursor:
        cursor.execute("XA START 'a'; DELETE FROM t; XA END 'a'; XA PREPARE 'a'")
        connection.ping()
        purge_binlog(database)
        aglet.sql(mirror(database))
        cursor.execute("XA COMMIT 'a'")
    assert "whose changes have been purged" in aglet.error(mirror(database))
    for options, message in [
        ({"scan.startup.mode": "timestamp", "scan.startup.timestamp-millis": 1000}, "no longer reaches back"),
        ({"scan.startup.mode": "specific-offset", "scan.startup.specific-offset.gtid-set": gtids}, "purged"),
        (
            {"scan.startup.mode": "specific-offset", "scan.startup.specific-offset.gtid-set": gtids + "0"},
            "not executed",
        ),
    ]:
        assert message in aglet.error(source(database, options=options) + "SELECT * FROM source;")


def test_a_damaged_binlog(aglet, private_mysql):
    database = private_mysql()
    create_names(database, 1)
    aglet.sql(mirror(database))
    database.sql("UPDATE t SET name = 'intact'; FLUSH BINARY LOGS")
    ((folder,),) = database.sql("SELECT @@datadir")
    file = Path(folder, database.sql("SHOW BINARY LOGS")[-2][0])
    file.write_bytes(file.read_bytes().replace(b"intact", b"broken"))
    assert "wrong checksum" in aglet.error(mirror(database))
    assert mirrored(aglet) == [(1, "test1")]
