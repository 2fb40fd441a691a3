"""aglet init, judged by running what it prints."""

import re

import pytest

from tests.support.cdc import create_names, target
from tests.support.mysql_types import create_every_type, touch_every_row, types_of
from tests.support.pipelines import Pipeline
from tools.peers.mysql import DEFAULT_VERSION, MARIADB, PASSWORD, USER

ENVIRONMENT = {"MYSQL_PASSWORD": PASSWORD}
QUOTES, PATTERN = "it's `odd`; --", "a.b, c|(d"


def init(aglet, database, *flags, user=USER, name=None, check=True, env=ENVIRONMENT):
    server = ["--port", database.server.port, "--user", user, "--database", name or database.name]
    run = aglet.run("init", *server, "--path", "warehouse", *flags, env=env, check=check)
    assert PASSWORD not in run.stdout + run.stderr
    return run


def refusal(*arguments, **how):
    run = init(*arguments, check=False, **how)
    assert run.returncode in (1, 2) and not run.stdout, run.stderr
    return run.stderr


def stored(aglet, script):
    """Runs a printed script, and returns its table's rows."""
    table = re.search(r"^INSERT INTO (`.*`) SELECT", script, re.DOTALL | re.MULTILINE)[1]
    return aglet.query(f"{script} SELECT * FROM {table};", env=ENVIRONMENT)


def quoted(name):
    return "`" + name.replace("`", "``") + "`"


@pytest.mark.parametrize("version", [DEFAULT_VERSION, MARIADB])
def test_every_type(aglet, mysql_of, version):
    database = mysql_of(version)
    create_every_type(database)
    # No DATE can hold the 31st of February.
    dates = [name for name, kind in types_of(version).items() if kind.stored == "DATE"]
    mend = ", ".join(f"{name} = IF(DAY({name}) > DAY(LAST_DAY({name})), NULL, {name})" for name in dates)
    database.sql(f"SET sql_mode = 'ALLOW_INVALID_DATES'; UPDATE t SET {mend}")
    script = init(aglet, database, "--table", "t").stdout
    assert not any(aglet.warehouse.iterdir()) and f"'{aglet.warehouse}'" in script
    assert len(stored(aglet, script)) == database.sql("SELECT count(*) FROM t")[0][0]
    touch_every_row(database)
    assert "WARNING" not in aglet.sql(script, env=ENVIRONMENT).stderr
    assert "is sound" in aglet.run("verify", aglet.warehouse, sql=script, env=ENVIRONMENT).stdout


@pytest.mark.parametrize("table", [QUOTES, PATTERN, "two\nlines"])
def test_odd_names_stay_text(aglet, mysql, table):
    mysql.sql(f"""CREATE TABLE {quoted(table)} (`the ``id` INT PRIMARY KEY, `a b` TEXT, a_b TINYINT(1), `名` INT,
        `字` INT, `1st` INT, `select` BIGINT UNSIGNED);
        INSERT INTO {quoted(table)} VALUES (1, 'x', 2, 3, 4, 5, 18446744073709551615)""")
    run = init(aglet, mysql, "--table", table)
    assert '"a b", so it is stored as a_b2' in run.stderr
    row = {"the__id": 1, "a_b2": "x", "a_b": 2, "column_": 3, "column_2": 4, "column_1st": 5, "select": 2**64 - 1}
    assert stored(aglet, run.stdout) == [row]


def test_a_database_without_the_tables_that_cannot_be_followed(aglet, mysql, tmp_path):
    name = f"{mysql.name}+ &x'"
    mysql.sql(f"CREATE DATABASE {quoted(name)}; CREATE DATABASE {quoted(name.upper())}")
    good, keyless = [QUOTES, "订单", "T"], [PATTERN, "t"]
    tables = dict.fromkeys(good, "(id INT PRIMARY KEY)") | dict.fromkeys(keyless, "(id INT)")
    tables |= {"isam": "(id INT PRIMARY KEY) ENGINE MyISAM", "a/b": "(id INT PRIMARY KEY)", "${env:HOME}": "(id INT)"}
    for table, definition in tables.items():
        full = f"{quoted(name)}.{quoted(table)}"
        mysql.sql(f"CREATE TABLE {full} {definition}; INSERT INTO {full} VALUES (7)")
    mysql.sql(f"CREATE TABLE {quoted(name.upper())}.other (id INT PRIMARY KEY)")
    (tmp_path / "secret").write_text(PASSWORD + "\n")

    run = init(aglet, mysql, "--password-file", "secret", "-D", "table.type=COPY_ON_WRITE", name=name, env={})
    assert run.stderr.count("[WARNING] left out") == 5 and "not an InnoDB" in run.stderr
    pipeline = Pipeline(aglet, mysql)
    pipeline.file.write_text(run.stdout)
    assert "WARNING" not in pipeline.catch_up().stderr
    assert sorted(aglet.warehouse.glob("*/*")) == sorted(aglet.warehouse / name / table for table in good)
    for table in good:
        assert len(list((aglet.warehouse / name / table).glob(".hoodie/*.commit"))) == 1


def test_what_the_server_lacks(aglet, private_mysql):
    def assert_refused(expected):
        for table in (["--table", "t"], []):
            assert expected in refusal(aglet, database, *table, user="reader")

    database = private_mysql("--binlog-row-image=MINIMAL")
    create_names(database, 3)
    database.sql(f"CREATE USER reader IDENTIFIED BY '{PASSWORD}'; GRANT SELECT ON {database.name}.* TO reader")
    assert_refused("binlog_row_image = MINIMAL; it must be FULL")
    database.sql("SET GLOBAL binlog_row_image = FULL")
    for privilege in ("REPLICATION CLIENT", "REPLICATION SLAVE"):
        assert_refused(privilege)
        database.sql(f"GRANT {privilege} ON *.* TO reader")
    assert "reader" in init(aglet, database, user="reader").stdout


def test_what_is_refused(aglet, mysql):
    create_names(mysql, 3)
    mysql.sql("CREATE TABLE keyless (id INT)")
    for flags, expected in [
        (["--table", "absent"], "doesn't exist"),
        (["--table", "keyless"], "no primary key"),
        (["--table", "${env:MYSQL_PASSWORD}"], "would be taken for a reference"),
        (["-D", "prot=1"], "[ERROR] unknown option 'prot'; did you mean 'port'?"),
        (["-D", f"s3.secret-key={PASSWORD}"], "holds a secret"),
        (["--host", f"mysql://{USER}:{PASSWORD}@127.0.0.1"], "host"),
        (["--password", PASSWORD], "MYSQL_PASSWORD"),
        ([f"-p{PASSWORD}"], "MYSQL_PASSWORD"),
    ]:
        assert expected in refusal(aglet, mysql, *flags), flags
    assert "no table" in refusal(aglet, mysql, name="absent")
    assert "Access denied" in refusal(aglet, mysql, env={"MYSQL_PASSWORD": PASSWORD + "x"})


def test_a_table_that_is_there_already(aglet, mysql):
    create_names(mysql, 3)
    aglet.sql(f"{target(path='warehouse')} INSERT INTO target VALUES (1, 'a');")
    assert "from-flink.md" in init(aglet, mysql, "--table", "t").stderr
