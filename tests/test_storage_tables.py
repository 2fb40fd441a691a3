"""Hudi tables on S3, OSS and HDFS."""

import json
import re
import time
from email.utils import formatdate

import pytest

from tests.support.aglet import with_clause
from tests.support.fronts import LOST, Request, forward, remote_exception, s3_error

MOR = {"table.type": "MERGE_ON_READ", "compaction.async.enabled": False}
COLUMNS = "(id INT PRIMARY KEY NOT ENFORCED, v INT, part STRING) PARTITIONED BY (part)"
LOCAL = {"connector": "hudi", "path": "${WAREHOUSE}/local"}
RECORD = r"/\.aux/aglet/\d{20}"


def insert(rows, table="t"):
    return f"INSERT INTO {table} VALUES {', '.join(f'({key}, {v}, {f"p {key % 2}+"!r})' for key, v in rows.items())};"


def pairs(rows):
    return sorted((row["id"], row["v"]) for row in rows)


def read(aglet, create):
    return pairs(aglet.query(f"{create} SELECT id, v FROM t;"))


def written_path(request):
    """The file that a request gives its name to, if it does."""
    if request.method != "PUT":
        return ""
    return request.query.get("destination", "") if "op" in request.query else request.path


@pytest.mark.parametrize(("kind", "version"), [("s3", 6), ("oss", 9), ("hdfs", 6)])
def test_the_life_of_a_table(aglet, store, s3, spark, kind, version):
    place = store(kind)
    path = f"{place.path}/t"
    options = MOR | {"hoodie.write.table.version": version, "compaction.schedule.enabled": False}
    create = f"CREATE TABLE t {COLUMNS} {place.table(**options)};"
    follow = f"""{create} CREATE TABLE copy {COLUMNS} {place.table("copy", **MOR)}; INSERT INTO copy
        SELECT * FROM t /*+ OPTIONS('read.streaming.enabled' = 'true', 'read.start-commit' = 'earliest') */;"""
    copy = f"CREATE TABLE t {COLUMNS} {place.table('copy', **MOR)};"
    session = {f"spark.hadoop.{key}": value for key, value in s3.client_settings.items()}

    def command(*arguments):
        return aglet.run(*arguments, *place.flags)

    def check(expected):
        assert read(aglet, create) == sorted(expected.items())
        assert f"Checked {len(expected)} rows" in command("verify", path).stdout
        rows = spark("1.2.0").request(read=path, columns=["id", "v"], options={}, session=session)
        assert pairs(rows) == sorted(expected.items())

    aglet.sql(create + insert({1: 1, 2: 1, 3: 1}))
    aglet.sql(follow)
    aglet.sql(create + insert({1: 2, 2: 2}) + insert({2: 3, 4: 3}))
    expected = {1: 2, 2: 3, 3: 1, 4: 3}
    check(expected)
    aglet.sql(follow)
    assert read(aglet, copy) == sorted(expected.items())

    assert "compaction" in command("compact", "--path", path, "--schedule", "--compaction-delta-commits", 1).stderr
    aglet.sql(f"CREATE TABLE t {COLUMNS} {place.table(**options, **{'write.operation': 'insert'})};" + insert({5: 4}))
    assert "wrote" in command("cluster", "--path", path, "--schedule", "--clustering-delta-commits", 1).stderr
    aglet.sql(create + insert({5: 5}))
    retention = ["--clean-retain-commits", 1, "--min-retention", 0]
    assert "cleaned" in command("clean", "--path", path, *retention).stderr
    check(expected | {5: 5})
    assert json.loads(command("inspect", path, "--format", "json").stdout)["path"] == path
    assert "forgot the position" in command("reset", f"{place.path}/copy").stderr


@pytest.mark.parametrize("kind", ["s3", "hdfs"])
def test_a_file_of_many_row_groups_comes_back_whole(aglet, store, kind):
    table = store(kind).table(**{"write.operation": "bulk_insert"})
    rows = aglet.query(f"""SET 'aglet.threads' = '1';
        CREATE TABLE g (id BIGINT, v INT) WITH ('connector' = 'datagen', 'number-of-rows' = '2200000',
          'rows-per-second' = '1000000000', 'fields.id.kind' = 'sequence', 'fields.id.start' = '1',
          'fields.id.end' = '2200000');
        CREATE TABLE t (id BIGINT PRIMARY KEY NOT ENFORCED, v INT) {table};
        INSERT INTO t SELECT * FROM g; SELECT count(v) AS n, max(id) AS top FROM t; SELECT id FROM t LIMIT 1;""")
    assert rows == [{"n": 2200000, "top": 2200000}, {"id": 1}]


@pytest.mark.parametrize("policy", ["EAGER", "NEVER"])
def test_what_java_appends_to_an_uncommitted_log_of_ours_counts(aglet, store, hdfs, spark, policy):
    """On HDFS, Java appends to a slice's latest log, after rolling our commit back or without doing so."""
    place = store("hdfs", proxied=True)
    create = f"CREATE TABLE t {COLUMNS} {place.table(**MOR, **{'precombine.field': 'v'})};"
    aglet.sql(create + insert({2: 1, 4: 1}))
    refusal = remote_exception(403, "AccessControlException")
    place.proxy.meddle = lambda request, send: refusal if re.search(RECORD, written_path(request)) else send()
    aglet.error(create + insert({2: 2}))
    place.proxy.meddle = lambda request, send: send()

    def logs():
        folder = f"/webhdfs/v1{place.path.removeprefix(hdfs.uri)}/t/p%200%2B?op=LISTSTATUS"
        files = json.loads(forward(hdfs.http_port, Request("GET", folder, {}, b"")).body)["FileStatuses"]["FileStatus"]
        return {file["pathSuffix"]: file["length"] for file in files if ".log." in file["pathSuffix"]}

    ((ours, size),) = logs().items()
    options = {
        "hoodie.table.name": "t",
        "hoodie.datasource.write.table.type": "MERGE_ON_READ",
        "hoodie.cleaner.policy.failed.writes": policy,
        "hoodie.metadata.enable": False,
        "hoodie.embed.timeline.server": False,
    }
    java = spark("0.15.0")
    java.write(f"{place.path}/t", "SELECT 4 AS id, 3 AS v, 'p 0+' AS part", options)
    assert logs()[ours] > size
    assert read(aglet, create) == [(2, 1), (4, 3)]
    # Enough commits to archive the one that failed, after which only a rollback block keeps its rows out.
    short = {"archive.min_commits": 2, "archive.max_commits": 3, "clean.retain_commits": 1}
    short |= {"compaction.delta_commits": 1, "compaction.schedule.enabled": False, "clustering.delta_commits": 1}
    run = aglet.sql(f"CREATE TABLE t {COLUMNS} {place.table(**MOR, **short)};" + insert({1: 4}) * 4)
    assert "archived" in run.stderr
    assert read(aglet, create) == pairs(java.read(f"{place.path}/t")) == [(1, 4), (2, 1), (4, 3)]


@pytest.mark.parametrize("kind", ["s3", "hdfs"])
def test_a_commit_whose_steps_land_but_report_failure_counts_once(aglet, store, kind):
    """The target has no index, so rows that were written twice would show."""
    place = store(kind, proxied=True)
    create = f"CREATE TABLE t {COLUMNS} {place.table(**{'write.operation': 'insert'})};"
    source = f"CREATE TABLE s {COLUMNS} {with_clause(LOCAL | {'write.operation': 'insert'})};"
    job = f"""{create} CREATE TABLE s (id INT, v INT, part STRING)
        {with_clause(LOCAL | {"read.streaming.enabled": True, "read.start-commit": "earliest"})};
        INSERT INTO t SELECT * FROM s;"""
    steps = [r"/lock$", r"\.requested$", r"\.parquet$", RECORD, r"\d\.commit$"]
    expected = []
    # The first kind of failure is tried again. The second ends the run, and the next one takes over.
    for failure in (LOST, s3_error(403, "AccessDenied")):
        for step in steps:
            left = [failure]

            def meddle(request, send, step=step, left=left):
                reply = send()
                return left.pop() if left and re.search(step, written_path(request)) else reply

            expected.append((len(expected), 0))
            aglet.sql(source + insert({expected[-1][0]: 0}, "s"))
            place.proxy.meddle = meddle
            run = aglet.sql(job, check=failure is LOST)
            assert not left
            if run.returncode != 0:
                aglet.sql(job)
            assert read(aglet, create) == expected, step


@pytest.mark.parametrize("table_type", ["COPY_ON_WRITE", "MERGE_ON_READ"])
def test_requests_per_commit_do_not_grow_with_the_table(aglet, store, table_type):
    def requests_per_commit(partitions):
        place = store("s3", proxied=True)
        options = {"table.type": table_type, "archive.min_commits": 6, "archive.max_commits": 8}
        options |= {"clean.retain_commits": 2, "aglet.clean.min-retention": 0, "compaction.delta_commits": 3}
        create = f"CREATE TABLE t {COLUMNS} {place.table(**options)};"
        aglet.sql(
            f"{create} INSERT INTO t VALUES {', '.join(f'({-i - 1}, 0, {f"cold{i}"!r})' for i in range(partitions))};"
        )
        job = aglet.start(
            sql=f"""{create} SET 'execution.checkpointing.interval' = '20';
            CREATE TABLE g (id INT, v INT) WITH ('connector' = 'datagen', 'rows-per-second' = '1000',
              'fields.id.min' = '0', 'fields.id.max' = '3');
            INSERT INTO t SELECT id, v, 'hot' FROM g;"""
        )
        published = re.compile(r"PUT .*\d\.(commit\.requested|deltacommit\.requested)$")

        def commits():
            return [index for index, request in enumerate(list(place.proxy.requests)) if published.match(request)]

        job.wait_until(lambda: len(commits()) > 24)
        job.stop()
        assert "cleaned" in job.stderr and "archived" in job.stderr
        # By then the index is loaded, and each service has looked at the whole table once.
        steady = place.proxy.requests[commits()[12] : commits()[24]]
        assert [request for request in steady if "cold" in request] == []
        # How long the job and its services wait for each other's lock depends on the machine.
        return len([request for request in steady if not request.endswith("/.hoodie/lock")]) / 12

    # So does the number of services that fall between those commits. One request for each partition would add 99.
    assert requests_per_commit(100) - requests_per_commit(1) < 50


def test_leases_go_by_the_stores_clock(aglet, store, s3):
    """By our clock the other writer's lock is an hour old, but the store's runs an hour behind."""
    place = store("s3", proxied=True)
    create = f"CREATE TABLE t {COLUMNS} {place.table()};"
    aglet.sql(create + insert({1: 1}))
    lock = f"/{place.path.removeprefix('s3a://')}/t/.hoodie/lock"
    s3.request("PUT", lock, b"a writer elsewhere")
    behind_s = {"date": 3600, "last-modified": 3600}

    def meddle(request, send):
        reply = send()
        for name in behind_s.keys() & reply.headers.keys():
            reply.headers[name] = formatdate(time.time() - behind_s[name], usegmt=True)
        return reply

    place.proxy.meddle = meddle
    waiting = aglet.start(sql=create + insert({1: 2}))
    waiting.wait_until(
        lambda: place.proxy.requests.count(f"GET {lock}") > 3 + place.proxy.requests.count(f"DELETE {lock}")
    )
    assert s3.request("GET", lock)[2] == b"a writer elsewhere"
    behind_s["last-modified"] += 100
    waiting.wait()
    assert read(aglet, create) == [(1, 2)]
