"""Compaction, clustering, cleaning and archival, in a running job and as commands; inspect and reset."""

import os
import re
import signal
import time

import pytest

from tests.support.aglet import with_clause
from tests.support.hudi_files import Footer
from tests.support.hudi_table import (
    CLEAN_NOW,
    COW,
    MOR,
    NO_COMPACTION,
    NO_RETENTION,
    ORDERED_COLUMNS,
    PAYLOADS,
    PLANS_ONLY,
    SHORT_TIMELINE,
    HudiTable,
    every_layout,
    generator,
    layouts,
    updates,
)

APPEND = {"write.operation": "insert"}
HOURS_AGO = {"TZ": "Etc/GMT+2"}


def appends(count):
    return [[(-n, f"v{n % 3}", "0")] for n in range(count)]


def actions(table):
    """The completed instants' initials: d for a deltacommit, c for a commit or compaction, r for a replacecommit."""
    return "".join(commit.action[0] for commit in table.commits())


def committed_rows(job):
    return sum(int(count.replace(",", "")) for count in re.findall(r"committed ([\d,]+) rows?", job.stderr))


def commit_count(job):
    return job.stderr.count(": committed ")


@layouts([MOR], (5, 6, 8, 9))
def test_compaction_follows_five_delta_commits(aglet, layout):
    table = HudiTable(aglet, layout)
    table.write(*updates(11))
    assert actions(table) == "dddddcdddddcd"
    assert table.rows({"hoodie.datasource.query.type": "read_optimized"}) == [(1, "v9", "0")]


@pytest.mark.parametrize(
    ("strategy", "when_recent", "when_old"),
    [
        ("num_commits", "dddc", "dddc"),
        ("num_commits_after_last_request", "dddc", "dddc"),
        ("time_elapsed", "ddd", "ddcd"),
        ("num_and_time", "ddd", "dddc"),
        ("num_or_time", "dddc", "ddcd"),
    ],
)
def test_compaction_triggers(aglet, strategy, when_recent, when_old):
    options = {"table.type": MOR, "compaction.trigger.strategy": strategy, "compaction.delta_commits": 3}
    for name, zone, expected in [("recent", None, when_recent), ("old", HOURS_AGO, when_old)]:
        table = HudiTable(aglet, options, name=name)
        table.write(*updates(1), env=zone)
        table.write(*updates(2))
        assert actions(table) == expected


@layouts([MOR])
def test_plans_pile_up_with_async_off_and_the_command_chooses_among_them(aglet, layout):
    table = HudiTable(aglet, layout | PLANS_ONLY)
    table.write([(n, "old", str(n)) for n in range(5)], *([(n, "new", str(n))] for n in range(5)))
    plans = [instant.time for instant in table.pending()]
    assert [plan["time"] for plan in table.inspect()["pending"]] == plans
    for flags, left in [
        (["--max-num-plans", "1", "--compaction-tasks", "4"], plans[1:]),
        (["--max-num-plans", "1", "--seq", "LIFO"], plans[1:4]),
        (["--plan-select-strategy", "instants", "--target-instants", plans[2]], [plans[1], plans[3]]),
    ]:
        table.command("compact", *flags)
        assert [instant.time for instant in table.pending()] == left
    table.write([(0, "new", "0")], options={"compaction.async.enabled": True})
    assert not table.pending()
    assert table.rows({"hoodie.datasource.query.type": "read_optimized"}) == [(n, "new", str(n)) for n in range(5)]


@layouts(versions=[6])
def test_nothing_to_do_is_success_and_a_missing_table_is_not(aglet, layout):
    table = HudiTable(aglet, layout)
    table.write(*updates(1))
    before = table.timeline()
    for command in [["compact"], ["compact", "--schedule"], ["cluster", "--schedule"], ["clean"], ["reset"]]:
        assert "Nothing to do." in table.command(*command).stderr
    assert table.timeline() == before
    for command in ["compact", "cluster", "clean", "inspect", "reset"]:
        run = aglet.run(command, aglet.warehouse / "absent", check=False)
        assert (run.returncode, "there is no Hudi table at" in run.stderr) == (1, True)
        assert aglet.run(command, check=False).returncode == 2
    assert not (aglet.warehouse / "absent").exists()
    assert "KEEP_LATEST_COMMITS" in table.command("clean", "--clean-policy", "ALL", check=False).stderr


@layouts([MOR])
def test_the_compactors_flags_decide_when_it_plans_and_whether_it_cleans(aglet, layout):
    table = HudiTable(aglet, layout | NO_COMPACTION)
    table.write(*updates(3))
    table.command("compact")
    table.command("compact", "--schedule", "--compaction-delta-commits", "4")
    assert actions(table) == "ddd"
    table.command("compact", "-sc", "--codec", "gzip", *CLEAN_NOW)
    assert Footer(table.files(".parquet")[-1]).chunks[0]["v"][4] == 2, "Parquet's number for gzip"
    table.write(*updates(1))
    assert len(table.files(".log.")) == 3
    table.command("compact", "--schedule", "--clean-async-enabled", *CLEAN_NOW)
    assert (actions(table), len(table.files(".log."))) == ("dddcdc", 1)


@layouts([MOR])
def test_a_compactor_service_works_beside_a_running_job(aglet, layout):
    table = HudiTable(aglet, layout | NO_COMPACTION)
    job = table.start_job(id_min=1, id_max=20)
    job.wait_until(lambda: commit_count(job) > 2)
    service = aglet.start("compact", table.path, "--schedule", "--service", "--min-compaction-interval-seconds", "1")
    service.wait_until(lambda: service.stderr.count(" wrote ") == 2)
    for process in [service, job]:
        assert "WARNING" not in process.stop().stderr
    assert [row[0] for row in table.rows()] == list(range(1, 21))


@pytest.mark.parametrize(("version", "number"), [(6, signal.SIGKILL), (9, signal.SIGKILL), (6, signal.SIGTERM)])
def test_a_compactor_that_is_stopped_midway_is_finished_by_the_next(aglet, version, number):
    table = HudiTable(aglet, {"table.type": MOR, "hoodie.write.table.version": version} | NO_COMPACTION)
    aglet.sql(table.fill(generator("g", 200_000)))
    table.write([(1, "before", "0")])
    before = table.files()
    compactor = aglet.start("compact", table.path, "--schedule", "--codec", "gzip")
    compactor.wait_until(lambda: table.files() != before)
    compactor.signal(signal.SIGSTOP)
    assert "left to the writer that is at work on it" in table.command("compact").stderr
    table.write([(2, "during", "0")])
    compactor.signal(number)
    compactor.signal(signal.SIGCONT)
    assert compactor.wait(check=False).returncode in (-signal.SIGKILL, 128 + signal.SIGTERM)
    assert [instant.action for instant in table.pending()] == ["compaction"]
    for _ in range(2):
        assert (table.count(), table.rows(where="id < 3")) == (200_000, [(1, "before", "0"), (2, "during", "0")])
        table.command("compact")
    assert (table.pending(), len(table.files(".parquet"))) == ([], 2)


@layouts(versions=(5, 8))
def test_a_job_clusters_its_appends(aglet, layout):
    options = {"clustering.async.enabled": True, "clustering.plan.strategy.sort.columns": "v,id"}
    table = HudiTable(aglet, layout | APPEND | options)
    table.write(*appends(8))
    assert actions(table).replace("d", "c") == "ccccrccccr"
    assert table.inspect()["files"]["file_groups"] == 1
    rows = [(row["v"], row["id"]) for row in aglet.query(table.select())]
    assert rows == sorted((v, n) for [(n, v, _)] in appends(8))


@layouts()
def test_a_planned_clustering_holds_off_updates_until_the_command_has_run(aglet, layout):
    table = HudiTable(aglet, layout)
    table.write(*appends(4), options=APPEND | {"clustering.schedule.enabled": True})
    assert [plan["action"] for plan in table.inspect()["pending"]] == ["clustering"]
    assert f"aglet cluster --path {table.path}" in aglet.error(table.ddl() + table.insert([(0, "new", "0")]))
    table.command("cluster")
    table.write([(0, "new", "0")])
    assert [row[1] for row in table.rows()] == ["v0", "v2", "v1", "new"]


def test_clustering_sorts_more_than_fits_in_memory(aglet):
    table = HudiTable(aglet, APPEND)
    aglet.sql(table.fill(generator("g", 100_000, v_length=200)))
    assert "'nothing'" in table.command("cluster", "--schedule", "--sort-columns", "nothing", check=False).stderr
    table.command("cluster", "--schedule", "--sort-columns", "v", "--memory", "32mb", "--threads", "1")
    lines = aglet.sql("SET 'aglet.threads' = '1';" + table.select(what="v"), "--format", "csv").stdout.split()[1:]
    assert (len(set(lines)), lines == sorted(lines)) == (100_000, True)


def test_clustering_takes_the_fullest_partitions_first_and_leaves_buckets_alone(aglet):
    table = HudiTable(aglet, APPEND)
    table.write([(1, "", "a"), (1, "", "b")], [(2, "", "a"), (2, "", "b")], [(3, "", "b")])
    table.command("cluster", "--schedule", "--max-num-groups", "1")
    assert [stat["partitionPath"] for stat in table.commits()[-1].stats] == ["b"]
    bucketed = HudiTable(aglet, {"index.type": "BUCKET"}, name="bucketed")
    bucketed.write([(n, "", "a") for n in range(9)])
    assert "bucket index cannot be clustered" in bucketed.command("cluster", "--schedule", check=False).stderr


def age_files(table):
    for file in table.path.rglob("*"):
        os.utime(file, (time.time() - 7200,) * 2)


@layouts([COW], [9])
@pytest.mark.parametrize(
    ("options", "versions"),
    [
        ({"clean.retain_commits": 3}, 4),
        ({"clean.policy": "KEEP_LATEST_FILE_VERSIONS", "clean.retain_file_versions": 2}, 2),
        ({"clean.policy": "KEEP_LATEST_BY_HOURS", "clean.retain_hours": 1}, 3),
        ({"clean.policy": "KEEP_LATEST_BY_HOURS", "clean.retain_hours": 3}, 8),
        ({"clean.async.enabled": False, "clean.retain_commits": 1}, 8),
    ],
)
def test_clean_policies(aglet, layout, options, versions):
    table = HudiTable(aglet, layout | NO_RETENTION | options)
    table.write(*updates(6), env=HOURS_AGO)
    age_files(table)
    table.write(*updates(2))
    assert table.files() == [table.path / commit.stats[0]["path"] for commit in table.commits()[-versions:]]


@layouts()
def test_nothing_that_was_current_within_the_hour_is_cleaned(aglet, layout):
    table = HudiTable(aglet, layout | SHORT_TIMELINE)
    table.write(*updates(10), env=HOURS_AGO)
    old = set(table.files())
    assert "cleaned" not in table.command("clean", "--clean-retain-commits", "1").stderr, "old names, but new files"
    age_files(table)
    current = table.path / table.commits()[-1].stats[0]["path"]
    table.write(*updates(10))
    assert old & set(table.files()) == {current}
    assert len(table.files()) == len(old) + 1


@layouts([COW])
def test_commits_to_retain_are_counted_in_the_archive_too(aglet, layout):
    table = HudiTable(aglet, layout | SHORT_TIMELINE)
    table.write(*updates(12))
    table.command("clean", "--min-retention", "0s", "--clean-retain-commits", "8")
    assert len(table.files()) == 9


@layouts()
def test_a_savepoint_keeps_its_files_and_its_place_on_the_timeline(aglet, layout):
    table = HudiTable(aglet, layout | SHORT_TIMELINE | NO_RETENTION | {"compaction.delta_commits": 3})
    table.write(*updates(2))
    saved = table.commits()[-1]
    savepoint = saved.path.with_suffix(".savepoint")
    savepoint.touch()
    table.write(*updates(12))
    assert table.commits()[0] == saved
    assert table.inspect()["timeline"]["savepoints"] == [saved.time]
    assert table.rows({"read.end-commit": saved.time}) == [(1, "v1", "0")]
    kept = table.path / saved.stats[0]["path"]
    assert kept.exists()
    assert len(table.files()) < 10
    savepoint.unlink()
    table.write(*updates(1))
    assert not kept.exists()
    assert table.commits()[0].time > saved.time


def test_a_job_says_what_keeps_its_timeline_from_being_archived(aglet):
    table = HudiTable(aglet)
    table.write(*updates(1))
    [saved] = table.commits()
    saved.path.with_suffix(".savepoint").touch()
    for number in range(1000):
        saved.path.with_stem(f"29990101000000{number:03}").touch()
    assert f"cannot be archived: it has the savepoint {saved.time}" in table.write(*updates(1)).stderr


@every_layout
def test_archival_keeps_old_rows_readable_and_indexed(aglet, layout):
    table = HudiTable(aglet, layout | SHORT_TIMELINE | NO_COMPACTION)
    table.write([(7, "base", "a"), (8, "base", "a")], [(7, "logged", "a"), (9, "logged", "a")], *updates(10))
    assert 3 <= len(table.commits()) <= 4
    table.write([(9, "moved", "b")])
    assert table.rows() == [(1, "v9", "0"), (7, "logged", "a"), (8, "base", "a"), (9, "moved", "b")]


@layouts(versions=[6])
@pytest.mark.parametrize("operation", ["upsert", "insert"])
def test_a_job_that_commits_all_the_time_stays_small_and_readable(aglet, layout, operation):
    table = HudiTable(aglet, layout | {"write.operation": operation, "aglet.clean.min-retention": "500ms"})
    job = table.start_job(id_min=1, id_max=50, rate=20_000)
    job.wait_until(lambda: commit_count(job) > 5)
    while commit_count(job) < 130:
        before = committed_rows(job)
        assert table.count() >= (before if operation == "insert" else 50)
        job.wait_until(lambda before=before: committed_rows(job) > before)
    assert "WARNING" not in job.stop().stderr
    assert table.count() == (committed_rows(job) if operation == "insert" else 50)
    assert len(table.files()) < 100
    assert len(table.commits()) < 100
    assert len(list((table.path / ".hoodie/.aux/aglet").iterdir())) < 40


@layouts([MOR])
def test_inspect(aglet, layout):
    table = HudiTable(aglet, layout, ORDERED_COLUMNS)
    table.write([(1, "a", "x", 1), (2, "b", "y", 1)], [(1, "A", "x", 2)])
    report = table.inspect()
    settings = ["type", "version", "record_key", "partitioned_by", "ordering_fields", "merge_mode", "pending"]
    assert [report[name] for name in settings] == [*layout.values(), ["id"], ["p"], ["ts"], "event time", []]
    assert list(report["schema"].items())[:2] == [("id", "INT NOT NULL"), ("v", "STRING")]
    assert report["files"] == {
        "partitions": 2,
        "file_groups": 2,
        "small_file_groups": 2,
        "base_file_bytes": sum(file.stat().st_size for file in table.files(".parquet")),
        "log_files": 1,
        "log_file_bytes": table.files(".log.")[0].stat().st_size,
    }
    assert [entry["time"] for entry in report["timeline"]["latest"]] == [c.time for c in table.commits()[::-1]]
    text = aglet.run("inspect", table.path).stdout
    for line in ["type: MERGE_ON_READ", "  ts: BIGINT", "  file_groups: 2", "pending: none", "positions: none"]:
        assert line in text.splitlines()


def mirror_script(mysql, table, where="TRUE"):
    return f"""CREATE TABLE s ({ORDERED_COLUMNS}) {with_clause(mysql.cdc_options("s"))}; {table.ddl()}
        INSERT INTO t ({table.names}) SELECT * FROM s WHERE {where};"""


SOURCE = "CREATE TABLE s (id INT PRIMARY KEY, v TEXT, p TEXT, ts BIGINT);"
SOURCE += "INSERT INTO s VALUES (1, 'a', 'x', 5), (2, 'b', 'x', 5)"


def test_reset_forgets_positions(aglet, mysql):
    mysql.sql(SOURCE)
    table = HudiTable(aglet, columns=ORDERED_COLUMNS)
    aglet.sql(mirror_script(mysql, table, "id = 1"))
    [first] = table.inspect()["positions"]
    aglet.sql(mirror_script(mysql, table, "id = 2"))
    assert "no position named 'other'" in table.command("reset", "--position", "other", check=False).stderr
    table.command("reset", "--position", first)
    assert commit_count(aglet.sql(mirror_script(mysql, table, "id = 2"))) == 0
    assert committed_rows(aglet.sql(mirror_script(mysql, table, "id = 1"))) == 1
    table.command("reset")
    assert table.inspect()["positions"] == {}
    assert committed_rows(aglet.sql(mirror_script(mysql, table, "id = 2"))) == 1
    assert table.rows() == [(1, "a", "x", 5), (2, "b", "x", 5)]


@layouts()
@pytest.mark.parametrize("value", [4, None])
def test_a_mirror_that_would_lose_a_change_names_the_reset_that_cures_it(aglet, mysql, layout, value):
    mysql.sql(SOURCE)
    table = HudiTable(aglet, layout, ORDERED_COLUMNS)
    table.write([(1, "a", "x", 5)])
    aglet.sql(mirror_script(mysql, table))
    mysql.sql(f"UPDATE s SET v = 'lowered', ts = {value or 'NULL'} WHERE id = 1")
    command = re.search(r"run: aglet (reset \S+ --source-order)", aglet.error(mirror_script(mysql, table)))[1]
    aglet.run(*command.split())
    assert "Nothing to do." in aglet.run(*command.split()).stderr
    aglet.sql(mirror_script(mysql, table))
    assert table.rows() == [(1, "lowered", "x", value), (2, "b", "x", 5)]


def test_a_table_of_partial_updates_cannot_be_made_to_follow_its_source(aglet):
    table = HudiTable(
        aglet, {"table.type": MOR, "payload.class": PAYLOADS + "PartialUpdateAvroPayload"}, ORDERED_COLUMNS
    )
    table.write([(1, "kept", "x", 1)], [(1, None, "x", 2)])
    assert "partial updates" in table.command("reset", "--source-order", check=False).stderr
    assert table.rows() == [(1, "kept", "x", 2)]
