"""A source follows its server's replica by GTID, and no other server."""

import json

import pytest

from tests.support.cdc import (
    commits,
    create_names,
    mirror,
    mirrored,
    purge_binlog,
    random_writes,
    replay,
    rows_of,
    source,
)
from tests.support.database import Database
from tests.support.hudi_files import read_positions

IMPATIENT = {"connect.timeout": "1s"}
SELECT = "SELECT * FROM source;"


def take_address(successor, predecessor):
    predecessor.server.kill()
    successor.server.stop()
    successor.server.port = predecessor.server.port
    successor.server.start()


def any_key(rng):
    return (rng.randint(1, 3000),)


@pytest.mark.parametrize("version", ["8.4", "mariadb"])
def test_a_running_job_follows_the_replica_that_takes_the_address(aglet, private_mysql, mysql_replica, version):
    primary = private_mysql(version=version)
    create_names(primary, 3000)
    replica = mysql_replica(primary)
    replica.sql("FLUSH LOCAL BINARY LOGS")
    live = aglet.start("--format", "json", sql=source(primary) + SELECT)
    live.wait_until(lambda: live.stdout.count("\n") >= 3000)
    # Nobody reads this one's output yet, so the server goes in the middle of its first load.
    slow = source(primary, options={"aglet.snapshot.chunk-rows": 50}) + "SELECT *, REPEAT('x', 200) AS pad FROM source;"
    with aglet.start_piped("--format", "json", sql=slow) as (_, output):
        with random_writes(primary, any_key):
            lines = [output.readline() for _ in range(300)]
            live.wait_until(lambda: live.stdout.count('"-U"') > 30)
        replica.server.catch_up(primary.server)
        replica.server.promote()
        take_address(replica, primary)
        with random_writes(replica, any_key, seed=1):
            lines += [output.readline() for _ in range(1500)]
        replica.sql("INSERT INTO t VALUES (9999, 'near')")
        for awaited, change in [('"near"', "UPDATE t SET name = 'end' WHERE id = 9999"), ('"end"', "DO 0")]:
            while awaited not in lines[-1]:
                lines.append(output.readline())
                assert lines[-1]
            replica.sql(change)
    assert [row[:2] for row in replay(map(json.loads, lines))] == rows_of(replica)
    live.wait_until(lambda: '"end"' in live.stdout)
    assert replay(live.stop().rows) == rows_of(replica)
    assert "has taken over" in live.stderr


@pytest.mark.parametrize("version", ["5.7", "mariadb"])
def test_a_stopped_job_goes_on_from_a_replica_once_that_has_caught_up(aglet, private_mysql, mysql_replica, version):
    primary = private_mysql(version=version)
    create_names(primary, 3000)
    replica = mysql_replica(primary)
    replica.sql("STOP SLAVE")
    with random_writes(primary, any_key):
        script = mirror(primary, options={"aglet.snapshot.chunk-rows": 2})
        process = aglet.start(sql=script)
        process.wait_until(lambda: commits(process) > 1)
        process.stop()
    assert 0 < len(mirrored(aglet)) < 2500
    names = set(read_positions(aglet.warehouse / "target"))
    assert "lacks transactions" in aglet.error(mirror(replica, options=IMPATIENT))

    process = aglet.start("--until-caught-up", sql=mirror(replica))
    process.wait_until(lambda: "trying again" in process.stderr)
    replica.sql("START SLAVE")
    process.wait()
    replica.server.catch_up(primary.server)
    replica.server.promote()
    replica.sql("DELETE FROM t WHERE id % 10 = 1")
    aglet.sql(mirror(replica))
    assert mirrored(aglet) == rows_of(replica)
    assert set(read_positions(aglet.warehouse / "target")) == names


def test_a_replica_that_cannot_give_all_that_follows_is_refused(aglet, private_mysql, mysql_replica):
    primary = private_mysql()
    create_names(primary, 3)
    aglet.sql(mirror(primary))
    primary.sql("DELETE FROM t WHERE id = 1")
    replica = mysql_replica(primary)
    purge_binlog(replica)
    error = aglet.error(mirror(replica))
    assert "purged or reset" in error
    assert "aglet reset PATH" in error

    replica.server.stop()
    replica.server.flags = ["--log-replica-updates=OFF"]
    replica.server.start()
    assert "turn on log_replica_updates" in aglet.error(mirror(replica))


@pytest.mark.parametrize("version", ["8.0", "mariadb"])
def test_a_shard_elsewhere_is_another_source_but_may_not_take_the_address(aglet, private_mysql, start_mysql, version):
    first = private_mysql("--server-id=1", version=version)
    first.sql("DO SLEEP(1)")  # Two MariaDBs with one id differ only in when they began their binlogs.
    second = Database(start_mysql(version, ["--server-id=1"]), first.name)
    second.server.sql(f"CREATE DATABASE {first.name}")
    create_names(first, 2)
    create_names(second, 4)
    second.sql("DELETE FROM t WHERE id < 3")
    for round_ in range(2):
        for shard in (first, second):
            shard.sql(f"UPDATE t SET name = 'round {round_}' WHERE id % 2 = 0")
            assert "committed 2 rows" in aglet.sql(mirror(shard)).stderr
    assert mirrored(aglet) == rows_of(first) + rows_of(second)

    process = aglet.start("--format", "json", sql=source(first) + SELECT)
    process.wait_until(lambda: len(process.rows) == 2)
    take_address(second, first)
    assert "aglet reset PATH" in process.wait(check=False).stderr
    assert (process.returncode, len(process.rows)) == (1, 2)
