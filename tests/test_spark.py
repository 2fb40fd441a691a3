"""`aglet.spark` on a real standalone cluster, with executors that die and attempts that lose."""

import json
import os
import re
import signal
import threading
from urllib.parse import quote

import pytest

from tests.support.aglet import wait_until
from tests.support.cdc import BATCH, create_counted_names, random_writes, rows_of, source
from tools.peers.jvm import PeerError
from tools.peers.mysql import PASSWORD
from tools.peers.s3 import BUCKET, SECRET
from tools.peers.spark_cluster import SparkCluster

ROWS = 20_000
SMALL_CHUNKS = {"aglet.snapshot.chunk-rows": 500}
SETTINGS = {
    "spark.speculation": "true",
    "spark.speculation.quantile": "0.5",
    "spark.speculation.efficiency.enabled": "false",
    "spark.python.task.killTimeout": "10min",  # So that an attempt that has lost goes on.
}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with SparkCluster(tmp_path_factory.mktemp("cluster"), SETTINGS) as running:
        yield running


def target(place, **options):
    table = place.table(**{"table.type": "MERGE_ON_READ", "compaction.schedule.enabled": False, **options})
    columns = "id BIGINT PRIMARY KEY NOT ENFORCED, name STRING, part STRING"
    return f"CREATE TABLE target ({columns}) PARTITIONED BY (part) {table};"


def mirror(mysql, place):
    insert = "INSERT INTO target SELECT id, name, CAST(ABS(id) % 6 AS STRING) FROM source;"
    return source(mysql, options=SMALL_CHUNKS) + target(place) + insert


def writes(mysql):
    return random_writes(mysql, lambda rng: (rng.randint(-100, ROWS + 100),), writers=1)


def stored_rows(aglet, place, **options):
    return sorted(
        tuple(row.values()) for row in aglet.query(f"{target(place, **options)} SELECT id, name FROM target;")
    )


def events(cluster, kind):
    (log,) = (cluster.folder / "events").glob("app-*")
    return [event for event in map(json.loads, log.read_text().split("\n")[:-1]) if event["Event"] == kind]


def parquet_objects(s3, place):
    listing = s3.request("GET", f"/{BUCKET}?list-type=2&prefix={quote(place.path.split(BUCKET)[1][1:])}")[2]
    return set(re.findall(r"<Key>[^/]*/t/([^<]*\.parquet)</Key>", listing.decode()))


def is_staged_file(request):
    return request.method == "PUT" and "/staged-" in request.path and ".parquet" in request.path


class Holder:
    """Holds back the first request that it is told to, until `release`."""

    def __init__(self, matches):
        self._matches = matches
        self._first = threading.Lock()
        self._released = threading.Event()
        self.request = self.reply = None

    def __call__(self, request, send):
        if not self._matches(request) or not self._first.acquire(blocking=False):
            return send()
        self.request = request
        self._released.wait(170)
        self.reply = send()
        return self.reply

    def release(self):
        self._released.set()
        return wait_until(lambda: self.reply)


def test_losers_that_outlive_the_commit_leave_nothing_in_the_table(aglet, cluster, mysql, store, s3):
    create_counted_names(mysql, ROWS)
    place = store("s3", proxied=True)
    writer, mover = Holder(is_staged_file), Holder(lambda request: "x-amz-copy-source" in request.headers)
    # The loser may not tidy up, as if it had died after its file.
    may_tidy = True

    def meddle(request, send):
        if writer.reply and "staged-" in str(request):
            wait_until(lambda: may_tidy)
        return writer(request, lambda: mover(request, send))

    place.proxy.meddle = meddle
    with writes(mysql):
        assert cluster.aglet("run", mirror(mysql, place), tasks=8) > ROWS / 2
    committed = parquet_objects(s3, place)
    assert len(committed) == 8 * 6

    may_tidy = False
    assert (writer.release().status, mover.release().status) == (200, 404)
    (late,) = parquet_objects(s3, place) - committed
    assert late.startswith(".hoodie/.temp/staged-")
    aglet.run("verify", f"{place.path}/t", *place.flags)
    may_tidy = True
    wait_until(lambda: parquet_objects(s3, place) == committed)

    assert stored_rows(aglet, place) != rows_of(mysql)
    aglet.sql(mirror(mysql, place))
    assert stored_rows(aglet, place) == rows_of(mysql)
    assert any(event["Task Info"]["Speculative"] for event in events(cluster, "SparkListenerTaskEnd"))


def test_a_load_survives_an_executor_and_spark_reads_it_compacted_and_clustered(aglet, cluster, mysql, store):
    create_counted_names(mysql, ROWS)
    place = store("hdfs", proxied=True)
    staged = []

    def kill_midway(request, send):
        reply = send()
        if request.query.get("op") == "RENAME" and "/staged-" in request.query["destination"]:
            staged.append(request)
            if staged[9:10] == [request]:
                os.kill(cluster.executors()[0], signal.SIGKILL)
        return reply

    place.proxy.meddle = kill_midway
    with writes(mysql):
        cluster.aglet("run", mirror(mysql, place), tasks=8)
        aglet.sql(mirror(mysql, place))
    aglet.sql(mirror(mysql, place))
    reasons = {event["Task End Reason"]["Reason"] for event in events(cluster, "SparkListenerTaskEnd")}
    assert "ExecutorLostFailure" in reasons
    assert stored_rows(aglet, place) == rows_of(mysql)

    path = f"{place.path}/t"
    assert cluster.aglet("compact", path, place.options, tasks=4)
    assert cluster.aglet("cluster", path, place.options, tasks=4)
    found = cluster.driver.read(path, "id", "name", "_hoodie_file_name AS file", "_hoodie_commit_seqno AS number")
    assert sorted((row["id"], row["name"]) for row in found) == rows_of(mysql)
    assert (len({row["file"] for row in found}), len({row["number"] for row in found})) == (6, len(found))
    aglet.run("verify", path, *place.flags)


def test_a_failed_task_names_its_cause_and_no_log_has_a_secret(cluster, mysql, store, s3, tmp_path):
    create_counted_names(mysql, 1000)
    place = store("s3")
    (tmp_path / "password").write_text(PASSWORD)
    tables = BATCH + source(mysql, options={"password": f"${{file:{tmp_path / 'password'}}}"}) + target(place)
    with pytest.raises(PeerError) as failure:
        cluster.aglet(
            "run", tables + "INSERT INTO target SELECT id, name, CAST(CAST(name AS INT) AS STRING) FROM source;"
        )
    message = str(failure.value).partition("\nin {")[0]
    assert message.startswith("line 1: INSERT INTO `target`") and "test1" in message and "Traceback" not in message
    assert not parquet_objects(s3, place)
    assert cluster.aglet("run", tables + "INSERT INTO target SELECT id, name, 'all' FROM source;", tasks=3) == 1000

    assert any("Aglet: load s3a://" in json.dumps(event) for event in events(cluster, "SparkListenerJobStart"))
    texts = {file: file.read_bytes() for file in cluster.folder.rglob("*") if file.is_file()}
    assert sum(file.name == "stderr" and b"Finished task" in text for file, text in texts.items()) >= 1
    assert not [file for file, text in texts.items() if PASSWORD.encode() in text or SECRET.encode() in text]
