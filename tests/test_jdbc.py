"""The jdbc connector: scans, and lookups by key."""

import random

import pytest

from tests.support.aglet import with_clause
from tests.support.cdc import BATCH, source
from tests.support.lookups import result, result_table
from tests.support.mysql_types import create_every_type, types_of
from tools.peers.mysql import MARIADB, PASSWORD, USER

CITIES = "id INT, name STRING, people BIGINT"


def url(database, parameters=""):
    return f"jdbc:mysql://127.0.0.1:{database.server.port}/{database.name}{parameters}"


def jdbc(database, columns=CITIES, options=None, table="cities"):
    defaults = {"connector": "jdbc", "url": url(database), "table-name": table, "username": USER, "password": PASSWORD}
    return f"CREATE TABLE dim ({columns}) {with_clause(defaults | (options or {}))};"


def rows(aglet, script, **how):
    found = (tuple(value for name, value in row.items() if name != "op") for row in aglet.query(script, **how))
    return sorted(found, key=str)


def create_cities(database):
    database.sql("""
        CREATE TABLE cities (id INT PRIMARY KEY, name VARCHAR(20) CHARSET latin1, people BIGINT, KEY (name));
        INSERT INTO cities VALUES (1, 'Oslo', 7), (2, 'OSLO', 8), (3, 'Tromsø', NULL), (4, '?', 1), (5, NULL, 2)""")


def rows_sent(database):
    """By the server, to all its clients."""
    return int(database.sql("SHOW GLOBAL STATUS LIKE 'Rows_sent'")[0][1])


@pytest.fixture
def mariadb(mysql_of):
    return mysql_of(MARIADB)


@pytest.fixture(params=["8.0", MARIADB])
def either(request, mysql_of):
    return mysql_of(request.param)


def test_a_scan_reads_every_type_as_the_cdc_connector_does(aglet, either):
    create_every_type(either)
    columns = "id INT, " + ", ".join(f"{name} {it.declared}" for name, it in types_of(either.server.version).items())
    expected = rows(aglet, f"{BATCH} {source(either, columns)} SELECT * FROM source;")
    assert rows(aglet, f"{jdbc(either, columns, table='t')} SELECT * FROM dim;") == expected != []


def test_views_tables_without_keys_and_partition_bounds(aglet, either):
    create_cities(either)
    either.sql("""
        CREATE VIEW totals AS SELECT UPPER(name) AS name, SUM(people) AS people FROM cities WHERE id < 3 GROUP BY 1;
        CREATE TABLE `a.b|c` (people INT) ENGINE MyISAM;
        INSERT INTO `a.b|c` SELECT people FROM cities UNION ALL SELECT 7""")
    assert rows(aglet, f"{jdbc(either, 'name STRING, people INT', table='totals')} SELECT * FROM dim;") == [
        ("OSLO", 15)
    ]
    assert rows(aglet, f"{jdbc(either, 'people INT', table='a.b|c')} SELECT COUNT(*), SUM(people) FROM dim;") == [
        (6, 25)
    ]
    bounds = {"column": "people", "num": 3, "lower-bound": 2, "upper-bound": 7}
    options = {f"scan.partition.{key}": value for key, value in bounds.items()} | {"scan.fetch-size": 9}
    assert rows(aglet, f"{jdbc(either, options=options)} SELECT id FROM dim;") == [(1,), (5,)]


def test_old_option_names_and_what_a_url_can_say(aglet, mariadb):
    create_cities(mariadb)
    address = f"127.0.0.1:{mariadb.server.port}"
    for options in (
        {"connector.type": "jdbc", "connector.url": url(mariadb), "connector.table": "cities"}
        | {"connector.username": USER, "connector.password": PASSWORD, "connector.read.fetch-size": 1},
        {"url": url(mariadb, f"?user={USER}&password=%61{PASSWORD[1:]}&useSSL=false&characterEncoding=utf8")},
        {"url": f"jdbc:mariadb://{USER}:{PASSWORD}@{address}?sslMode=disable", "table-name": f"{mariadb.name}.cities"},
    ):
        defaults = {} if "connector.type" in options else {"connector": "jdbc", "table-name": "cities"}
        script = f"CREATE TABLE dim (id INT) {with_clause(defaults | options)}; SELECT COUNT(*) FROM dim;"
        assert rows(aglet, script) == [(5,)]
    assert "TLS" in aglet.error(
        f"{jdbc(mariadb, options={'url': url(mariadb, '?sslMode=REQUIRED')})} SELECT * FROM dim;"
    )


def test_a_timestamp_is_shown_in_our_zone_once_the_url_names_the_servers(aglet, mariadb):
    mariadb.sql("CREATE TABLE t (v TIMESTAMP); INSERT INTO t VALUES ('2024-01-01 10:00:00')")
    for parameters, hour in (("", 10), ("?serverTimezone=UTC", 18)):
        script = f"{jdbc(mariadb, 'v TIMESTAMP(0)', {'url': url(mariadb, parameters)}, 't')} SELECT * FROM dim;"
        assert rows(aglet, script, env={"TZ": "Asia/Shanghai"}) == [(f"2024-01-01 {hour}:00:00",)]


def test_refusals_name_the_cause_and_never_the_password(aglet, mariadb):
    create_cities(mariadb)
    address = f"127.0.0.1:{mariadb.server.port}"
    for options, message in (
        ({"url": f"jdbc:postgresql://me:hunter2@{address}/db"}, "not postgresql"),
        ({"url": f"jdbc:oracle:thin:me/hunter2@{address}:db"}, "not oracle"),
        ({"url": f"jdbc:mysql:loadbalance://{address}/db?password=hunter2"}, "one host"),
        ({"url": f"jdbc:mysql://me:hunter2/x@{address}/db"}, "must look like"),
        ({"url": f"jdbc:mysql://{address}/db;password=hunter2"}, "must look like"),
        ({"url": url(mariadb, "?sslMode=REQUIRED;password=hunter2")}, "sslMode"),
        ({"url": url(mariadb, "?password=hunter2"), "password": None}, "Access denied"),
        ({"url": f"jdbc:mysql://{address}"}, "names no database"),
        ({"table-name": "citie."}, "doesn't exist"),
        ({"lookup.cache.max-row": 1}, "did you mean 'lookup.cache.max-rows'"),
        ({"lookup.cache": "PARTIAL"}, "needs 'lookup.partial-cache.max-rows'"),
        ({"scan.partition.column": "id"}, "scan.partition.num"),
    ):
        error = aglet.error(f"{jdbc(mariadb, options=options)} SELECT * FROM dim;")
        assert message in error and "hunter2" not in error
    assert "'jdbc' cannot be written" in aglet.error(f"{jdbc(mariadb)} INSERT INTO dim VALUES (9, 'a', 1);")


def test_filters_that_go_to_the_server_lose_no_row(aglet, either):
    columns = {
        "i BIGINT UNSIGNED": ("DECIMAL(20, 0)", ["0", "7", "18446744073709551615"], None),
        "y YEAR": ("INT", ["0", "1970", "2007"], ["0", "7", "70", "2007"]),
        "f FLOAT": ("FLOAT", ["0.1", "7"], ["CAST(0.1 AS FLOAT)"]),
        "d DECIMAL(30, 10)": ("DECIMAL(30, 10)", ["-0.0000000001", "7", "12345678901234567890.5"], None),
        "s VARCHAR(9)": ("STRING", ["'a'", "'B'", "'a '", "'é'", "''", "'😀'"], None),
        "l CHAR(9) CHARSET latin1": ("STRING", ["'a'", "'B'", "'é'", "'?'"], ["'a'", "'é'", "'号'", "'b'"]),
        "e ENUM('z', '1', 'a')": ("STRING", ["'z'", "'1'", "'a'"], None),
        "n INT": ("STRING", ["9", "10"], ["'9'", "'10'", "'x'"]),
        "day DATE": (
            "DATE",
            ["'0000-00-00'", "'2020-00-00'", "'2020-01-02'"],
            ["DATE '2020-01-02'", "DATE '0001-01-01'"],
        ),
        "t TIMESTAMP(3) NULL": (
            "TIMESTAMP(3)",
            ["0", "'2020-01-01 20:00:00'", "'2020-01-02 04:00:00.001'"],
            ["TIMESTAMP '2020-01-02 04:00:00'", "TIMESTAMP '9999-01-01 00:00:00'", "TIMESTAMP '1900-01-01 00:00:00'"],
        ),
    }
    rng, names = random.Random(1), [stored.split()[0] for stored in columns]
    values = (f"({id}, {', '.join(rng.choice([*it[1], 'NULL']) for it in columns.values())})" for id in range(60))
    either.sql(f"""
        SET sql_mode = ''; CREATE TABLE t (id INT PRIMARY KEY, {", ".join(columns)}, KEY (s), KEY (t), KEY (y));
        INSERT INTO t VALUES {", ".join(values)}""")
    declared = "id INT, " + ", ".join(f"`{name}` {it[0]}" for name, it in zip(names, columns.values(), strict=True))
    filters = [f"`{name}` IS {test}" for name in names for test in ("NULL", "NOT NULL")]
    for name, (_, stored, constants) in zip(names, columns.values(), strict=True):
        filters += [f"`{name}` {test} {constant}" for constant in constants or stored for test in ("=", "<", ">=")]
    tables = f"""{BATCH} {source(either, declared, {"server-time-zone": "Asia/Shanghai"})}
        {jdbc(either, declared, {"url": url(either, "?serverTimezone=UTC")}, "t")}"""

    def kept(table):
        queries = "".join(f"SELECT {i} AS n, id FROM {table} WHERE {it};" for i, it in enumerate(filters))
        return [(filters[i], id) for i, id in rows(aglet, tables + queries, env={"TZ": "Asia/Shanghai"})]

    assert kept("dim") == kept("source") != []


def test_filters_and_lookups_fetch_only_the_rows_that_they_need(aglet, mariadb):
    mariadb.sql(
        "CREATE TABLE cities (id INT PRIMARY KEY) SELECT seq id, HEX(seq) name, seq people FROM seq_1_to_150000"
    )
    before = rows_sent(mariadb)
    assert rows(aglet, f"{jdbc(mariadb)} SELECT COUNT(*) FROM dim WHERE people > 149000;") == [(1000,)]
    numbers = {"connector": "datagen", "fields.n.kind": "sequence", "fields.n.start": -9, "fields.n.end": 10000}
    script = f"""{jdbc(mariadb)} CREATE TABLE numbers (n BIGINT, now AS PROCTIME()) {with_clause(numbers)};
        SELECT COUNT(*), SUM(people) FROM numbers JOIN dim FOR SYSTEM_TIME AS OF now ON id = n;"""
    assert rows(aglet, script) == [(10000, 50005000)]
    assert rows_sent(mariadb) - before < 12000
    assert rows(aglet, f"{jdbc(mariadb)} SELECT COUNT(*) FROM dim WHERE id > 9 AND people < 149000;") == [(148990,)]


def lookup(database, query, options=None, probes="id INT PRIMARY KEY NOT ENFORCED, city STRING", source_options=None):
    probes = source(database, f"{probes}, now AS PROCTIME()", source_options)
    return f"SET 'execution.checkpointing.interval' = '50ms'; {probes} {jdbc(database, options=options)} {query};"


BY_NAME = "SELECT s.id, name FROM source s LEFT JOIN dim FOR SYSTEM_TIME AS OF now ON name = city"


def test_a_row_is_taken_back_although_its_partner_went_with_it(aglet, mysql):
    mysql.sql("""
        CREATE TABLE cities (id INT PRIMARY KEY, name TEXT, people INT);
        INSERT INTO cities VALUES (1, 'a', 0), (2, 'b', 0);
        CREATE TABLE t (id INT PRIMARY KEY, city TEXT); INSERT INTO t VALUES (1, 'A'), (2, 'B'), (3, 'C')""")
    query = "SELECT s.id, dim.id FROM source s JOIN dim FOR SYSTEM_TIME AS OF now ON name = city"
    script = lookup(mysql, f"{result_table('met')} INSERT INTO met {query}")
    aglet.sql(script)
    assert result(aglet, "met") == {1: 1, 2: 2}
    mysql.sql("DELETE FROM t WHERE id = 2; UPDATE cities SET name = 'c' WHERE id = 2; UPDATE t SET id = 4 WHERE id = 3")
    aglet.sql(script)
    assert result(aglet, "met") == {1: 1, 4: 2}


@pytest.mark.parametrize("mode", ["initial", "snapshot"])
def test_a_lookup_matches_text_by_its_collation_as_flink_does_and_keeps_it_text(aglet, either, mode):
    create_cities(either)
    either.sql(r"""CREATE TABLE t (id INT PRIMARY KEY, city TEXT); INSERT INTO t VALUES
        (1, 'oslo'), (2, 'Tromsø'), (3, '号'), (4, NULL), (5, ''' OR ''1''=''1'), (6, '\\'), (7, 'oslo')""")

    def run(query):
        return rows(aglet, lookup(either, query, source_options={"scan.startup.mode": mode}))

    unmatched = [(id, None) for id in (3, 4, 5, 6)]
    assert run(BY_NAME) == [(1, "OSLO"), (1, "Oslo"), (2, "Tromsø"), *unmatched, (7, "OSLO"), (7, "Oslo")]
    assert run(f"{BY_NAME} AND dim.id = s.id WHERE s.id IN (1, 2)") == [(1, "Oslo"), (2, None)]
    assert run(f"{BY_NAME} AND people > s.id AND dim.id <> 1 WHERE s.id > 5") == [(6, None), (7, "OSLO")]
    assert run(f"{BY_NAME.replace('name =', 'LOWER(name) =')} WHERE s.id < 3") == [(1, "OSLO"), (1, "Oslo"), (2, None)]


@pytest.mark.parametrize(
    ("options", "seen"),
    [
        ({}, ["new", "new"]),
        ({"lookup.cache.max-rows": 9, "lookup.cache.ttl": "1h"}, ["old", None]),
        (
            {"lookup.cache.max-rows": 9, "lookup.cache.ttl": "1h", "lookup.cache.caching-missing-key": False},
            ["old", "new"],
        ),
        ({"lookup.cache": "PARTIAL", "lookup.partial-cache.expire-after-access": "1h"}, ["old", None]),
        ({"lookup.cache": "PARTIAL", "lookup.partial-cache.expire-after-write": "1ms"}, ["new", "new"]),
        ({"lookup.cache": "PARTIAL", "lookup.partial-cache.max-rows": 1}, ["new", None]),
    ],
)
def test_caches_and_a_lost_connection_and_a_changed_table(aglet, mysql, options, seen):
    mysql.sql("""
        CREATE TABLE cities (id INT PRIMARY KEY, name ENUM('old'), people INT); INSERT INTO cities VALUES (1, 'old', 0);
        CREATE TABLE t (id INT PRIMARY KEY, city INT); INSERT INTO t VALUES (1, 1), (2, 2)""")
    mysql.sql(f"CREATE USER {mysql.name} IDENTIFIED BY 'a'; GRANT SELECT ON cities TO {mysql.name}")
    query = "SELECT s.id, name FROM source s LEFT JOIN dim FOR SYSTEM_TIME AS OF now ON dim.id = city"
    script = lookup(mysql, query, options | {"username": mysql.name, "password": "a"}, "id INT, city INT")
    job = aglet.start("--format", "json", sql=script)
    job.wait_until(lambda: len(job.rows) == 2)
    [(session,)] = mysql.sql(f"SELECT id FROM information_schema.processlist WHERE user = '{mysql.name}'")
    mysql.sql(f"""
        KILL {session}; ALTER TABLE cities MODIFY name ENUM('new', 'old');
        REPLACE INTO cities VALUES (1, 'new', 0), (2, 'new', 0); INSERT INTO t VALUES (3, 1), (4, 2)""")
    job.wait_until(lambda: len(job.rows) == 4)
    assert [row["name"] for row in job.rows] == ["old", None, *seen]
    job.stop()
