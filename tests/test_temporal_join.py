"""Event-time temporal joins of MySQL tables, over several runs. tests/queries has them over bounded sources."""

from tests.support.aglet import with_clause
from tests.support.cdc import target

TARGET = target(columns="id INT PRIMARY KEY NOT ENFORCED, amount INT, rate INT")
JOIN = "SELECT o.id, amount, rate FROM orders o LEFT JOIN {} FOR SYSTEM_TIME AS OF o.ts AS r ON o.cur = r.cur"


def at(second):
    return f"'2024-01-01 00:00:{second:02}'"


def runner(aglet, mysql, rates_key, script):
    """Makes changes in MySQL, runs the script until it has caught up, and gives the target's rows."""
    tables = {
        "orders": "id INT PRIMARY KEY, cur INT, amount INT",
        "rates": f"cur INT, rate INT, PRIMARY KEY ({rates_key})",
    }
    declared = ""
    for name, columns in tables.items():
        mysql.sql(f"CREATE TABLE {name} (ts DATETIME(3), {columns})")
        options = with_clause(mysql.cdc_options(name))
        declared += f"CREATE TABLE {name} (ts TIMESTAMP(3), {columns}, WATERMARK FOR ts AS ts) {options};"

    def run(changes):
        mysql.sql(changes)
        aglet.sql(declared + TARGET + script)
        return {row["id"]: (row["amount"], row["rate"]) for row in aglet.query(f"{TARGET} SELECT * FROM target")}

    return run


def test_orders_wait_for_their_rate_and_keep_it_through_updates(aglet, mysql):
    run = runner(aglet, mysql, "cur", f"INSERT INTO target {JOIN.format('rates')};")
    assert run(f"""
        INSERT INTO rates VALUES ({at(10)}, 1, 100);
        INSERT INTO orders VALUES ({at(5)}, 1, 1, 1), ({at(10)}, 2, 1, 1), ({at(25)}, 3, 1, 1), ({at(35)}, 4, 1, 1)
    """) == {1: (1, None), 2: (1, 100)}
    assert run(f"UPDATE rates SET ts = {at(20)}, rate = 200; UPDATE rates SET ts = {at(30)}, rate = 300") == {
        1: (1, None),
        2: (1, 100),
        3: (1, 200),
    }
    assert run(f"""
        UPDATE orders SET amount = 2; DELETE FROM orders WHERE id = 3; INSERT INTO rates VALUES ({at(40)}, 2, 0)
    """) == {1: (2, None), 2: (2, 100), 4: (2, 300)}


def test_every_row_of_a_deduplicating_view_is_a_version_even_if_the_view_hides_it(aglet, mysql):
    view = """CREATE VIEW latest AS SELECT cur, rate, ts
        FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY cur ORDER BY ts DESC) AS rn FROM rates)
        WHERE rn = 1 AND rate > 0;"""
    run = runner(aglet, mysql, "rate", f"{view} INSERT INTO target {JOIN.format('latest')};")
    assert run(f"""
        INSERT INTO rates VALUES ({at(10)}, 1, 300), ({at(20)}, 1, 0), ({at(30)}, 1, 200), ({at(40)}, 1, 100);
        INSERT INTO orders VALUES ({at(15)}, 1, 1, 1), ({at(25)}, 2, 1, 1), ({at(35)}, 3, 1, 1)
    """) == {1: (1, 300), 2: (1, None), 3: (1, 200)}


def test_a_row_is_retracted_although_its_change_has_another_op_ts(aglet, mysql):
    mysql.sql("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1), (2)")
    columns = "id INT PRIMARY KEY NOT ENFORCED, op_ts TIMESTAMP_LTZ(3) METADATA VIRTUAL"
    script = f"""CREATE TABLE t ({columns}) {with_clause(mysql.cdc_options("t"))}; {TARGET}
        INSERT INTO target SELECT id, CAST(YEAR(op_ts) AS INT), n FROM t JOIN (VALUES (1), (2)) v (n) ON id = n;"""
    aglet.sql(script)
    mysql.sql("DELETE FROM t WHERE id = 1")
    aglet.sql(script)
    assert [row["id"] for row in aglet.query(f"{TARGET} SELECT id FROM target")] == [2]
