"""A table that is declared in SQL, while MySQL's is altered."""

import random

import pytest

from tests.support.cdc import EARLIEST, create_names, mirror, mirrored, source, target
from tests.support.seeds import SEEDS

GHOST = """
    create /* gh-ost */ table `{db}`.`_t_ghc` (id bigint unsigned auto_increment,
        hint varchar(64) charset ascii not null, primary key(id), unique key hint_uidx(hint)) auto_increment=256;
    create /* gh-ost */ table `{db}`.`_t_gho` like `{db}`.`t`;
    alter /* gh-ost */ table `{db}`.`_t_gho` ADD extra INT FIRST, CHANGE name title TEXT;
    insert /* gh-ost `{db}`.`t` */ ignore into `{db}`.`_t_gho` (`id`, `title`) (select `id`, `name` from `{db}`.`t`);
    create /* gh-ost */ table `{db}`.`_t_del` (id int auto_increment primary key) comment='ghost-cut-over-sentry';
    drop /* gh-ost */ table if exists `{db}`.`_t_del`"""
PERCONA = """
    CREATE TABLE `{db}`.`_t_new` (`id` bigint NOT NULL, `name` varchar(100) DEFAULT NULL, PRIMARY KEY (`id`))
        ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci;
    ALTER TABLE `{db}`.`_t_new` ADD extra INT FIRST, CHANGE name title TEXT;
    CREATE TRIGGER `pt_osc_{db}_t_ins` AFTER INSERT ON `{db}`.`t` FOR EACH ROW
        REPLACE INTO `{db}`.`_t_new` (`id`, `title`) VALUES (NEW.`id`, NEW.`name`);
    INSERT LOW_PRIORITY IGNORE INTO `{db}`.`_t_new` (`id`, `title`) SELECT `id`, `name` FROM `{db}`.`t`;
    ANALYZE TABLE `{db}`.`_t_new` /* pt-online-schema-change */"""


def small_table(database):
    database.sql("""CREATE TABLE t (id INT PRIMARY KEY, name VARCHAR(9)) CHARSET latin1;
        INSERT INTO t VALUES (1, 'é'), (2, 'b'), (3, NULL)""")


def test_it_keeps_running_through_changes_that_keep_the_values(aglet, every_mysql):
    mysql = every_mysql
    small_table(mysql)
    job = aglet.start(sql=mirror(mysql))
    job.wait_until(lambda: "committed" in job.stderr)
    for number, (change, column) in enumerate(
        [
            ("MODIFY id BIGINT UNSIGNED, ADD a ENUM('x', 'y)') FIRST, ADD j JSON", "name"),
            ("CONVERT TO CHARACTER SET utf8mb4", "name"),
            ("/* why */ CHANGE `name` `the ``名` VARCHAR(50) FIRST -- not AFTER id\n", "`the ``名`"),
            ("DEFAULT CHARSET gbk, CHANGE `the ``名` n TEXT, DROP a PARTITION BY HASH (id) PARTITIONS 2", "n"),
        ]
    ):
        mysql.sql(f"ALTER TABLE t {change}; INSERT INTO t (id, {column}) VALUES ({2**33 + number}, 'é{number}')")
        if number == 1:
            job.kill()
    aglet.sql(mirror(mysql))
    mysql.sql("UPDATE t SET n = '名' WHERE id = 2; DELETE FROM t WHERE id = 3")
    aglet.sql(mirror(mysql))
    assert mirrored(aglet) == mysql.sql("SELECT id, n FROM t ORDER BY id")


def test_labels_are_read_as_they_were_at_each_change(aglet, mysql):
    mysql.sql("CREATE TABLE t (id INT PRIMARY KEY, name ENUM('a', 'b')); INSERT INTO t VALUES (1, 'a')")
    aglet.sql(mirror(mysql))
    mysql.sql("INSERT INTO t VALUES (2, 'b')")
    with mysql.connect() as connection, connection.cursor() as cursor:
        connection.set_character_set("gbk")
        cursor.execute("ALTER TABLE t MODIFY name ENUM('名', 'b', 'it''s', 'a')")
    mysql.sql("INSERT INTO t VALUES (3, '名'), (4, 'it''s')")
    aglet.sql(mirror(mysql))
    assert mirrored(aglet) == [(1, "a"), (2, "b"), (3, "名"), (4, "it's")]


def test_a_dropped_column_is_null_unless_the_result_depends_on_it(aglet, mysql):
    small_table(mysql)
    filtered = (
        f"{source(mysql)} {target(path='${WAREHOUSE}/b')} INSERT INTO target SELECT * FROM source WHERE name > 'a';"
    )
    aglet.sql(mirror(mysql))
    aglet.sql(filtered)
    mysql.sql("ALTER TABLE t DROP name; INSERT INTO t VALUES (4); DELETE FROM t WHERE id = 2")
    assert "was dropped" in aglet.sql(mirror(mysql)).stderr
    aglet.sql(mirror(mysql))
    assert mirrored(aglet) == [(1, "é"), (3, None), (4, None)]
    assert "`name` is gone, on which the result depends" in aglet.error(filtered)
    misspelt = "id BIGINT PRIMARY KEY NOT ENFORCED, name STRING, nmae STRING"
    assert "no column" in aglet.error(mirror(mysql, columns=misspelt))


@pytest.mark.parametrize(
    ("copy", "swap"),
    [
        (GHOST, "rename /* gh-ost */ table `{db}`.`t` to `{db}`.`_t_del`, `{db}`.`_t_gho` to `{db}`.`t`"),
        (GHOST, "alter /* gh-ost */ table t rename `_t_del`; alter /* gh-ost */ table `_t_gho` rename `t`"),
        (PERCONA, "RENAME TABLE `{db}`.`t` TO `{db}`.`_t_old`, `{db}`.`_t_new` TO `{db}`.`t`; DROP TABLE _t_old"),
        (PERCONA, "DROP TABLE IF EXISTS `{db}`.`t`; RENAME TABLE `{db}`.`_t_new` TO `{db}`.`t`"),
    ],
    ids=["gh-ost", "gh-ost-two-step", "percona", "percona-drop-swap"],
)
def test_the_swap_of_an_online_schema_change(aglet, mysql, copy, swap):
    create_names(mysql, 5)
    aglet.sql(mirror(mysql))
    mysql.sql(copy.format(db=mysql.name))
    aglet.sql(mirror(mysql))  # The shadow's definition is kept in the position.
    mysql.sql(swap.format(db=mysql.name) + "; UPDATE t SET title = 'new', extra = 1 WHERE id < 3")
    aglet.sql(mirror(mysql))
    assert mirrored(aglet) == mysql.sql("SELECT id, title FROM t")


def test_a_job_that_begins_while_a_tool_is_copying(aglet, mysql):
    create_names(mysql, 5)
    mysql.sql("CREATE TABLE _t_gho LIKE t; ALTER TABLE _t_gho ADD a INT FIRST; INSERT INTO _t_gho SELECT 1, t.* FROM t")
    aglet.sql(mirror(mysql))
    mysql.sql("RENAME TABLE t TO _t_del, _t_gho TO t; UPDATE t SET name = 'x' WHERE id = 2")
    aglet.sql(mirror(mysql))
    assert mirrored(aglet) == mysql.sql("SELECT id, name FROM t")


@pytest.mark.parametrize("killed", [False, True])
def test_changes_during_a_first_load(aglet, mysql, killed):
    create_names(mysql, 3000)
    script = mirror(mysql, options={"aglet.snapshot.chunk-rows": 5})
    job = aglet.start(sql=script)
    job.wait_until(lambda: "committed" in job.stderr)
    if killed:
        job.kill()
    mysql.sql("""UPDATE t SET name = 'a' WHERE id % 100 = 1; ALTER TABLE t CHANGE name title TEXT FIRST, ADD a INT;
        UPDATE t SET title = 'b' WHERE id % 100 = 2; DELETE FROM t WHERE id % 100 = 3""")
    if killed:
        assert len(mirrored(aglet)) < 3000
        job = aglet.start(sql=mirror(mysql))
    job.wait_until(lambda: mirrored(aglet) == mysql.sql("SELECT id, title FROM t"))


@pytest.mark.parametrize(
    ("change", "message", "declared"),
    [
        ("TRUNCATE t", "was truncated", "STRING"),
        ("ALTER TABLE t DROP PARTITION low", "DROP PARTITION", "STRING"),
        ("SET sql_mode = ''; ALTER TABLE t MODIFY name CHAR(2)", "may hold other values", "STRING"),
        ("DROP TABLE t; CREATE TABLE t (id BIGINT PRIMARY KEY, name DATE)", "was dropped", "DATE"),
    ],
)
def test_the_way_on_after_a_stop_leads_to_a_table_equal_to_mysql(aglet, mysql, change, message, declared):
    create_names(mysql, 9)
    mysql.sql("""ALTER TABLE t PARTITION BY RANGE (id)
        (PARTITION low VALUES LESS THAN (5), PARTITION high VALUES LESS THAN MAXVALUE)""")
    aglet.sql(mirror(mysql))
    mysql.sql(f"{change}; DELETE FROM t WHERE id = 7; INSERT INTO t VALUES (20, NULL)")
    columns = f"id BIGINT PRIMARY KEY NOT ENFORCED, name {declared}"
    error = aglet.error(mirror(mysql))
    assert message in error or "DATE can" in error
    assert "aglet reset PATH --empty" in error
    aglet.run("reset", aglet.warehouse / "target", "--empty")
    aglet.sql(mirror(mysql, columns=columns))
    assert mirrored(aglet, columns=columns) == mysql.sql("SELECT * FROM t ORDER BY id")


@pytest.mark.parametrize(
    ("before", "after", "value", "respelled"),
    [
        ("TIME", "TIME(3)", "12:00:00", True),
        ("DECIMAL(5, 1)", "DECIMAL(9, 2)", "1.5", True),
        ("DATE", "DATETIME", "2026-01-01", True),
        ("INT", "DECIMAL(20)", "7", False),
    ],
)
def test_a_widening_that_respells_a_text_column_stops_the_job(aglet, mysql, before, after, value, respelled):
    mysql.sql(f"CREATE TABLE t (id BIGINT PRIMARY KEY, name {before}); INSERT INTO t VALUES (1, '{value}')")
    aglet.sql(mirror(mysql))
    mysql.sql(f"ALTER TABLE t MODIFY name {after}")
    assert (mirrored(aglet) != mysql.sql("SELECT id, CAST(name AS CHAR) FROM t")) == respelled
    if respelled:
        assert "may hold other values" in aglet.error(mirror(mysql))
    else:
        aglet.sql(mirror(mysql))


@pytest.mark.parametrize("seed", SEEDS)
def test_random_alters_are_followed_from_the_create_statement(aglet, every_mysql, seed):
    """The server is the judge: a layout that is wrong at any point gives other values, or stops the job."""
    mysql, rng = every_mysql, random.Random(seed)
    types = ["INT", "VARCHAR(7)", "DECIMAL(9, 2)", "SET('a', 'b')", "DATETIME(3)", "TEXT CHARSET gbk", "BIT(3)", "BOOL"]
    table, others = f"r{seed}", []
    mysql.sql(f"CREATE TABLE {table} (id INT NOT NULL, name VARCHAR(9), PRIMARY KEY (id)) CHARSET latin1")
    for step in range(25):
        place = rng.choice(["", "FIRST", "AFTER id"])
        old = others.pop(rng.randrange(len(others))) if others and rng.random() < 0.4 else None
        clauses = [f"ADD c{step} {rng.choice(types)} {place}", f"MODIFY name VARCHAR({10 + step}) {place}"]
        if old:
            clauses = [rng.choice([f"DROP {old}, {clauses[0]}", f"CHANGE {old} c{step} BLOB {place}"]), clauses[1]]
        others.append(f"c{step}")
        if step == 12:
            mysql.sql(f"ALTER TABLE {table} CONVERT TO CHARSET utf8mb4")
        mysql.sql(f"ALTER TABLE {table} {', '.join(rng.sample(clauses, 2))}")
        mysql.sql(f"INSERT INTO {table} (id, name) VALUES ({step}, 'é{step}')")
    aglet.sql(mirror(mysql, options=EARLIEST | {"table-name": table}))
    assert mirrored(aglet) == mysql.sql(f"SELECT id, name FROM {table} ORDER BY id")
