"""Kafka into Hudi: offsets in the commits, kills, outages, growth and loss. AGLET_TEST_SEEDS=a-b runs more seeds."""

import json
import os
import random
import time

import pytest

from tests.support.aglet import with_clause
from tests.support.cdc import BATCH
from tests.support.kafka import QUICK, change
from tools.peers.server import free_ports

FIRST_SEED, LAST_SEED = map(int, os.environ.get("AGLET_TEST_SEEDS", "0-1").split("-"))
COLUMNS = "id INT PRIMARY KEY NOT ENFORCED, v STRING NOT NULL, p STRING, ts BIGINT"
COPY = "INSERT INTO target SELECT * FROM source;"
APPEND = {"write.operation": "insert"}
SKIP = {"aglet.skip-lost-messages": True}


def hudi(columns="id INT", options=APPEND, name="target", clause=""):
    own = {"connector": "hudi", "path": f"${{WAREHOUSE}}/{name}"}
    return f"CREATE TABLE {name} ({columns}) {clause} {with_clause(own | options)};"


def ids(aglet):
    return [row["id"] for row in aglet.query(f"{BATCH} {hudi()} SELECT id FROM target ORDER BY id")]


def append(topic, options=None):
    return f"{QUICK} {topic.table(options={'properties.group.id': topic.name} | (options or {}))} {hudi()} {COPY}"


def numbers(*values):
    return [{"id": value} for value in values]


class History:
    """Changes to a few hot keys, as Debezium's and as upserts. The ordering field falls as often as it rises."""

    def __init__(self, kafka, rng):
        self.changes, self.upserts, self.rows = kafka.topic(3), kafka.topic(3), {}
        self._rng = rng
        self.count = 0

    def change(self, count):
        rng = self._rng
        for _ in range(count):
            key = rng.randrange(300)
            before = self.rows.pop(key, None)
            after = {"id": key, "v": f"v{self.count}", "p": rng.choice("abc"), "ts": rng.randrange(100)}
            if before and rng.random() < 0.3:
                after = None
            else:
                self.rows[key] = after
            place = {"key": {"id": key}, "partition": key % self.changes.partitions}
            self.changes.put(change(before, after), **place)
            if after is None:
                self.changes.put(None, **place)
            self.upserts.put(after, **place)
            self.count += 1
        self.changes.send()
        self.upserts.send()

    def grow(self):
        time.sleep(0.05)
        for topic in self.changes, self.upserts:
            topic.grow(topic.partitions * 2)


@pytest.mark.parametrize("seed", range(FIRST_SEED, LAST_SEED + 1))
def test_exact_after_kills(aglet, kafka, spark, seed):
    judge = spark("1.2.0")
    rng = random.Random(seed)
    history = History(kafka, rng)
    kind = {"table.type": ["MERGE_ON_READ", "COPY_ON_WRITE"][seed % 2]}
    buckets = {"index.type": "BUCKET", "hoodie.bucket.index.num.buckets": 2}
    script = f"""
        SET 'execution.checkpointing.interval' = '30ms'; SET 'aglet.threads' = '3'; SET 'aglet.memory' = '64mb';
        {history.changes.table(COLUMNS, {"format": "debezium-json"}, "changes")}
        {history.upserts.upsert_table(COLUMNS, name="upserts")}
        {history.upserts.table("v STRING", name="messages")}
        {hudi(COLUMNS, kind, "mirror", "PARTITIONED BY (p)")}
        {hudi(COLUMNS, kind, "stateless")}
        {hudi(COLUMNS, kind | buckets, "moved", "PARTITIONED BY (p)")}
        {hudi("v STRING", APPEND, "log")}
        BEGIN STATEMENT SET;
        INSERT INTO mirror SELECT * FROM changes; INSERT INTO stateless SELECT * FROM upserts;
        INSERT INTO moved SELECT * FROM upserts; INSERT INTO log SELECT * FROM messages;
        END;"""
    for run in range(5):
        history.change(rng.randint(1000, 5000))
        if run == 3:
            history.grow()
            history.change(500)
        process = aglet.start(sql=script)
        commits = rng.randint(1, 8)
        while process.stderr.count("committed") < commits:
            assert process.returncode is None, process.stderr
            history.change(rng.randint(1, 50))
            time.sleep(0.02)
        time.sleep(rng.random() / 20)
        process.kill()
    aglet.sql(script)

    expected = [history.rows[key] for key in sorted(history.rows)]
    for name in "mirror", "stateless", "moved":
        assert sorted(judge.read(aglet.warehouse / name), key=lambda row: row["id"]) == expected, name
    has_state = {
        name: any((aglet.warehouse / name).glob(".hoodie/.aux/**/*.parquet")) for name in ("stateless", "moved")
    }
    assert has_state == {"stateless": False, "moved": True}
    count = "SELECT count(*) AS n, count(DISTINCT v) AS different"
    (sent,) = aglet.query(f"{BATCH} {history.upserts.table('v STRING')} {count} FROM source")
    assert judge.read(aglet.warehouse / "log", "count(*) AS n", "count(DISTINCT v) AS different") == [sent]


def test_keys_keep_their_order_when_a_topic_has_grown(aglet, kafka):
    topic = kafka.topic(2)
    start = int(time.time() * 1000)
    for _ in range(20_000):
        topic.put({"id": 1, "v": "old"}, {"id": 1}, partition=1, timestamp=start)
    topic.send({"id": 0, "v": "only"}, key={"id": 0}, timestamp=start)
    topic.grow(3)
    topic.put({"id": 2, "v": "only"}, {"id": 2}, partition=2, timestamp=start + 1000)
    topic.send({"id": 1, "v": "new"}, key={"id": 1}, timestamp=start + 1001)
    table = topic.upsert_table("id INT PRIMARY KEY, v STRING")
    rows = aglet.query(f"SET 'aglet.memory' = '32mb'; {BATCH} {table} SELECT v FROM source ORDER BY id")
    assert [row["v"] for row in rows] == ["only", "new", "only"]

    process = aglet.start("--format", "json", sql=f"{table} SELECT v FROM source WHERE id = 2")
    process.wait_until(lambda: process.rows)
    topic.grow(4)
    topic.send({"id": 2, "v": "moved"}, key={"id": 2}, partition=3)
    process.wait_until(lambda: process.rows[-1]["v"] == "moved")


def test_event_time_and_idleness_carry_over_between_runs(aglet, kafka):
    topic = kafka.topic(2)
    source = topic.table("ms BIGINT, t AS TO_TIMESTAMP_LTZ(ms, 3), WATERMARK FOR t AS t")
    script = f"""{source} {hudi()} INSERT INTO target SELECT CAST(count(*) AS INT)
        FROM TABLE(TUMBLE(TABLE source, DESCRIPTOR(t), INTERVAL '1' SECOND)) GROUP BY window_start, window_end"""
    topic.send({"ms": 0}, {"ms": 1000}, {"ms": 9000})
    aglet.sql(script)
    topic.send({"ms": 1500}, partition=1)
    aglet.sql(script)
    assert ids(aglet) == [1]
    topic.send({"ms": 9001})
    aglet.sql(f"SET table.exec.source.idle-timeout = 1ms; {script}")
    assert ids(aglet) == [1, 2]


def test_a_key_only_delete_under_an_ordering_field(aglet, kafka):
    topic = kafka.topic()
    target = hudi(COLUMNS, {"table.type": "MERGE_ON_READ"})
    aglet.sql(f"{target} INSERT INTO target VALUES (1, 'a', 'a', 5), (2, 'a', 'a', 5)")
    script = f"{topic.upsert_table(COLUMNS)} {target} {COPY}"
    topic.send(None, key={"id": 1})
    aglet.sql(script)
    assert aglet.query(f"{BATCH} {target} SELECT id FROM target") == [{"id": 2}]
    topic.send({"id": 2, "v": "b", "ts": 4}, key={"id": 2})
    assert "the table's ordering field" in aglet.error(script)


def test_new_partitions_and_topics_are_read_from_their_start(aglet, kafka):
    topic = kafka.topic(name="grow-a")
    kafka.topic(name="x-grow-a").send({"id": -1})
    topic.send({"id": -2})
    options = {"topic": None, "topic-pattern": "grow-[a-z]+", "scan.startup.mode": "latest-offset"}
    process = aglet.start(sql=append(topic, options))
    process.wait_until(lambda: topic.group_offsets() == {0: 1})
    topic.grow(2)
    topic.send({"id": 1}, partition=1)
    kafka.topic(name="grow-b").send({"id": 2})
    process.wait_until(lambda: ids(aglet) == [1, 2])
    process.stop()

    topic.grow(3)
    topic.send({"id": 3}, partition=2)
    kafka.topic(name="grow-c").send({"id": 4})
    # The position outlives an edit of the topics, and a topic that is left out for a while.
    aglet.sql(append(topic, {"topic": "grow-c; grow-a"}))
    aglet.sql(append(topic, options))
    assert ids(aglet) == [1, 2, 3, 4]


def test_a_bad_message_stops_the_job_or_is_set_aside(aglet, kafka):
    topic = kafka.topic()
    topic.send(*numbers(*range(5000)), '{"id": "many"}', *numbers(*range(5000, 10_000)))
    for _ in range(2):
        error = aglet.error("SET 'aglet.memory' = '16mb'; SET 'aglet.threads' = '4';" + append(topic))
        assert f"topic {topic.name}, partition 0, offset 5000" in error and "`id`" in error
        assert ids(aglet) == list(range(5000)) and topic.group_offsets() == {0: 5000}
    rejects = aglet.warehouse / "rejects"
    process = aglet.sql(append(topic, {"json.ignore-parse-errors": True, "aglet.rejects.path": rejects}))
    assert ids(aglet) == list(range(10_000))
    (reject,) = map(json.loads, rejects.read_text().splitlines())
    assert "offset 5000" in str(reject) and "many" in str(reject) and str(rejects) in process.stderr


def test_lost_messages_stop_the_job_until_they_are_given_up(aglet, kafka):
    topic = kafka.topic(2)
    topic.send(*numbers(1))
    producer = kafka.producer(transactional_id=topic.name)
    producer.init_transactions(60)
    process = aglet.start(sql=append(topic))
    process.wait_until(lambda: topic.group_offsets() == {0: 1, 1: 0})
    # A partition that gets no rows keeps up with its markers, so their expiry is no loss.
    producer.begin_transaction()
    topic.send({"id": -1}, partition=1, producer=producer)
    producer.abort_transaction()
    process.wait_until(lambda: topic.send(*numbers(2)) or time.sleep(0.1) or topic.group_offsets()[1] == 2)
    process.stop()
    topic.expire(2, partition=1)
    aglet.sql(append(topic))
    kept = ids(aglet)

    topic.send(*numbers(3, 4), partition=1)
    topic.expire(3, partition=1)
    error = aglet.error(append(topic, {"properties.auto.offset.reset": "earliest"}))
    assert f"offset 2 of topic {topic.name}, partition 1 has expired" in error and "'aglet.skip-lost-messages'" in error
    assert "up to 1 message cannot be read" in aglet.sql(append(topic, SKIP)).stderr
    process = aglet.start(sql=append(topic))
    process.wait_until(lambda: "background" in process.stderr)
    assert ids(aglet) == [*kept, 4]

    topic.recreate()
    assert process.wait(check=False).returncode > 0 and topic.name in process.stderr
    topic.send(*numbers(*[5] * 100))
    assert "deleted and made anew" in aglet.error(append(topic))
    aglet.sql(append(topic, SKIP))
    assert ids(aglet) == [*kept, 4] + [5] * 100


def test_an_outage_is_ridden_out_and_another_cluster_is_noticed(aglet, kafka):
    topic = kafka.topic()
    (port,) = free_ports(1)
    assert "cannot reach Kafka" in aglet.error(append(topic, {"properties.bootstrap.servers": f"127.0.0.1:{port}"}))
    assert not list(aglet.warehouse.iterdir())

    topic.send(*numbers(1))
    process = aglet.start(sql=append(topic))
    process.wait_until(lambda: topic.group_offsets() == {0: 1})
    kafka.broker.stop()
    kafka.broker.start()
    topic.send(*numbers(2))
    process.wait_until(lambda: ids(aglet) == [1, 2])
    process.stop()

    kafka.replace()
    topic = kafka.topic(name=topic.name)
    topic.send(*numbers(3, 4, 5))
    assert "`aglet reset PATH`" in aglet.error(append(topic))
    aglet.run("reset", aglet.warehouse / "target")
    aglet.sql(append(topic))
    assert ids(aglet) == [1, 2, 3, 4, 5]
