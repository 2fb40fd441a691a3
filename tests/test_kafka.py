"""Reading a real Kafka broker: options, keys, metadata, transactions, logins, and queries over changes."""

import random
import time
from collections import Counter

import pytest

from tests.support.aglet import wait_until
from tests.support.cdc import BATCH
from tests.support.kafka import QUICK, change
from tools.peers.kafka import KEY_PASSWORD, PASSWORD, STORE_PASSWORD, USER, certificates
from tools.peers.kdc import REALM

DEBEZIUM = {"format": "debezium-json"}
T0 = int(time.time()) // 60 * 60_000  # Recent, or the broker would soon delete the messages.


def ids(aglet, table, prefix=BATCH):
    return sorted(row["id"] for row in aglet.query(f"{prefix} {table} SELECT id FROM source"))


def values(rows):
    return [tuple(row.values()) for row in rows]


def net_rows(changes):
    """What the changes of a streaming query add up to. Each retraction must meet its row."""
    rows = Counter()
    for kind, *row in values(changes):
        rows[tuple(row)] += 1 if kind[0] == "+" else -1
        assert rows[tuple(row)] >= 0, row
    return sorted(rows.elements())


def test_every_start_and_end(aglet, kafka):
    topic = kafka.topic(2)
    for n in range(10):
        topic.put({"id": n}, partition=n % 2, timestamp=T0 + n)
    topic.send()

    def read(start, end=None, prefix=BATCH, **more):
        options = {"scan.startup.mode": start, "scan.bounded.mode": end, "properties.group.id": topic.name}
        return ids(aglet, topic.table(options=options | more.get("options", {})), prefix)

    assert "has no offset in topic" in aglet.error(
        topic.table(options={"scan.startup.mode": None, "properties.group.id": topic.name}) + "SELECT * FROM source"
    )
    assert read(None, options={"properties.auto.offset.reset": "earliest"}) == list(range(10))
    assert read("latest-offset") == []
    assert read("timestamp", options={"scan.startup.timestamp-millis": T0 + 9}) == [9]
    assert read("specific-offsets", options={"scan.startup.specific-offsets": "partition:1,offset:4"}) == [
        *range(0, 10, 2),
        9,
    ]
    topic.set_group_offsets({0: 4, 1: 3})
    assert read(None) == [7, 8, 9]
    assert read("earliest-offset", "group-offsets", prefix="") == list(range(7))
    assert read("earliest-offset", "timestamp", options={"scan.bounded.timestamp-millis": T0 + 3}) == [0, 1, 2]
    ends = {"scan.bounded.specific-offsets": "partition:0,offset:1;partition:1,offset:2"}
    assert read("earliest-offset", "specific-offsets", options=ends) == [0, 1, 3]
    # It ends by itself.
    script = topic.table(options={"scan.bounded.mode": "latest-offset"}) + "SELECT count(*) AS n FROM source"
    assert aglet.run("--format", "json", sql=script).rows == [{"n": 10}]
    assert topic.group_offsets() == {0: 4, 1: 3}, "a query moves no group"


def test_keys_and_metadata(aglet, kafka):
    topic = kafka.topic(2)
    topic.put({"id": 1}, {"id": 7}, partition=1, timestamp=T0, headers=[("h", b"old"), ("h", b"new"), ("n", None)])
    topic.put(None, {"id": 8}, partition=1)
    topic.send({"id": 2}, partition=1, timestamp=T0 + 5)
    columns = """k_id INT, id INT, topic STRING METADATA, `partition` BIGINT METADATA, `offset` INT METADATA,
        headers MAP<STRING, STRING> METADATA, t TIMESTAMP(3) METADATA FROM 'timestamp',
        kind STRING METADATA FROM 'timestamp-type', epoch INT METADATA FROM 'leader-epoch'"""
    options = {"key.format": "json", "key.fields": "k_id", "key.fields-prefix": "k_"}
    table = topic.table(columns, options | {"value.fields-include": "EXCEPT_KEY"})
    wanted = "k_id, id, topic, `partition`, `offset`, headers['h'], CARDINALITY(headers), kind, epoch"
    since = f"TIMESTAMPDIFF(SECOND, CAST(TO_TIMESTAMP_LTZ({T0}, 3) AS TIMESTAMP(3)), t), EXTRACT(MILLISECOND FROM t)"
    assert values(aglet.query(f"{BATCH} {table} SELECT {wanted}, {since} FROM source")) == [
        (7, 1, topic.name, 1, 0, "new", 2, "CreateTime", 0, 0, 0),
        (None, 2, topic.name, 1, 2, None, 0, "CreateTime", 0, 0, 5),
    ]

    changes = kafka.topic()
    changes.send(change(None, {"id": 1}) | {"source": {"table": "t"}}, None, b"")
    changes.send(change({"id": 1}, {"id": 2}) | {"source": {"table": "u"}})
    table = changes.table(
        "id INT, origin STRING METADATA FROM 'value.source.table', `offset` BIGINT METADATA", DEBEZIUM
    )
    assert values(aglet.query(f"{table} SELECT * FROM source")) == [
        ("+I", 1, "t", 0),
        ("-U", 1, "u", 3),
        ("+U", 2, "u", 3),
    ]
    # A retraction has another offset than its row.
    assert net_rows(aglet.query(f"{table} SELECT min(`offset`), min(origin) FROM source")) == [(3, "u")]


def test_only_committed_messages_and_no_waiting_for_gaps(aglet, kafka):
    topic = kafka.topic()
    producer = kafka.producer(transactional_id=topic.name)
    producer.init_transactions(60)
    for n, end in enumerate([producer.commit_transaction, producer.abort_transaction] * 2 + [lambda: None]):
        producer.begin_transaction()
        topic.send({"id": n}, producer=producer)
        end()
    topic.send({"id": 5})
    assert ids(aglet, topic.table()) == ids(aglet, topic.table(), prefix="") == [0, 2]
    assert ids(aglet, topic.table(options={"properties.isolation.level": "read_uncommitted"})) == list(range(6))
    process = aglet.start("--format", "json", sql=topic.table() + "SELECT id FROM source")
    process.wait_until(lambda: len(process.rows) == 2)
    producer.commit_transaction()
    process.wait_until(lambda: [row["id"] for row in process.rows] == [0, 2, 4, 5])

    config = {"cleanup.policy": "compact", "segment.ms": "1", "min.cleanable.dirty.ratio": "0"}
    compacted = kafka.topic(config=config)
    for n, key in enumerate("abbbbc"):
        compacted.send({"id": n}, key=key, timestamp=T0 + 10 * n)
    wait_until(lambda: ids(aglet, compacted.table()) == [0, 4, 5])
    inside_gap = {"scan.bounded.mode": "specific-offsets", "scan.bounded.specific-offsets": "partition:0,offset:3"}
    assert ids(aglet, compacted.table(options=inside_gap)) == [0]


@pytest.mark.parametrize("codec", ["gzip", "snappy", "lz4", "zstd", "none"])
def test_compression_and_a_message_larger_than_a_fetch(aglet, kafka, codec):
    topic = kafka.topic()
    text = random.Random(0).randbytes(1 << 20).hex()
    topic.send({"s": "a"}, {"s": text}, {"s": "b"}, producer=kafka.producer(compression_type=codec))
    script = f"SET 'aglet.memory' = '32mb'; {BATCH} {topic.table('s STRING')} SELECT s FROM source"
    assert values(aglet.query(script)) == [("a",), (text,), ("b",)]
    limited = topic.table("s STRING", {"properties.receive.message.max.bytes": 100_000})
    assert "too large" in aglet.error(f"SET 'aglet.memory' = '32mb'; {limited} SELECT s FROM source")


def test_logins(aglet, kafka, kdc):
    topic = kafka.topic()
    topic.send({"id": 1})
    files = certificates()

    def table(listener, *settings):
        protocol = {"tls": "SSL", "mutual": "ssl", "sasl": "SASL_PLAINTEXT", "sasltls": "SASL_SSL"}.get(listener)
        properties = {"bootstrap.servers": kafka.broker.address(listener), "security.protocol": protocol}
        for more in settings:
            properties |= more
        return topic.table(options={f"properties.{key}": value for key, value in properties.items()})

    def login(mechanism, password=PASSWORD):
        module = "org.apache.flink.kafka.shaded.org.apache.kafka.common.security.scram.ScramLoginModule"
        jaas = f'{module} required\n username = {USER} password="{password}";'
        return {"sasl.mechanism": mechanism, "sasl.jaas.config": jaas}

    def store(kind, name):
        return {f"ssl.{kind}store.location": files / name, f"ssl.{kind}store.password": STORE_PASSWORD}

    trust, key_password = store("trust", "trust.jks"), {"ssl.key.password": KEY_PASSWORD}
    pems = {"truststore.certificates": "ca.pem", "keystore.certificate.chain": "client.pem"}
    pems |= {"keystore.key": "client-encrypted.key"}
    inline = {f"ssl.{key}": (files / name).read_text() for key, name in pems.items()}
    on_one_line = {key: text.replace("\n", " ") for key, text in inline.items()}
    by_number = {"bootstrap.servers": kafka.broker.address("tls").replace("localhost", "127.0.0.1")}
    keytab = f'Krb5LoginModule required useKeyTab=true keyTab="{kdc.keytab(USER)}" principal="{USER}@{REALM}";'
    for accepted in [
        table("tls", store("trust", "trust.p12")),
        table("tls", store("trust", "ca.pem"), by_number, {"ssl.endpoint.identification.algorithm": ""}),
        table("mutual", trust, store("key", "client.jks"), key_password),
        table("mutual", trust, store("key", "client.p12")),
        table("mutual", inline, key_password),
        table("mutual", on_one_line, key_password),
        table("sasl", login("PLAIN")),
        table("sasl", login("SCRAM-SHA-256")),
        table("sasltls", login("SCRAM-SHA-512"), trust),
        table("sasl", {"sasl.jaas.config": keytab}),
    ]:
        assert aglet.query(f"{BATCH} {accepted} SELECT * FROM source", env=kdc.environment) == [{"id": 1}]
    assert aglet.query(f"{BATCH} {table('sasl')} SELECT * FROM source", env=kdc.log_in(USER)) == [{"id": 1}]

    marker = aglet.warehouse / "ran"
    for refused, message in [
        (table("tls"), "certificate verify failed"),
        (table("tls", trust, by_number), "certificate verify failed"),
        (table("tls", store("trust", "trust.p12"), {"ssl.truststore.password": "hunter2"}), "truststore.password"),
        (table("mutual", trust), "Kafka at localhost"),
        (table("mutual", trust, store("key", "client.jks")), "found no private key"),
        (table("sasl", login("PLAIN", "hunter2-wrong")), "cannot log in"),
        (table("sasl", login("SCRAM-SHA-512", "hunter2-wrong")), "cannot log in"),
        (table("sasl", login("PLAIN", 'hunter2"x')), "must be like"),
        (table("sasl"), "cannot log in"),
        (table("sasl", {"security.protocol": None}), "properties.security.protocol"),
        (table("tls", {"security.protocol": None}), "properties.security.protocol"),
        (table("sasl", {"sasl.kerberos.kinit.cmd": f"touch {marker}"}), "runs no other code"),
        (table("plain", {"plugin.library.paths": marker}), "runs no other code"),
    ]:
        error = aglet.error(f"{refused} SELECT * FROM source", env=kdc.environment)
        assert message in error and "hunter2" not in error, refused
    assert not marker.exists()


def test_what_is_refused(aglet, kafka):
    topic = kafka.topic()
    for table, message in [
        (topic.table(options={"topic": "absent"}), "has no topic absent"),
        (topic.table(options={"topic": "a,b"}), "separated by ';'"),
        (topic.table(options={"topic-pattern": "a"}), "exactly one of"),
        (topic.table(options={"scan.startup.mod": "x"}), "did you mean 'scan.startup.mode'"),
        (topic.table(options={"scan.startup.mode": None}), "needs 'properties.group.id'"),
        (topic.table(options={"json.ignore-parse-error": True}), "json.ignore-parse-errors"),
        (
            topic.table(options={"scan.startup.mode": "specific-offsets", "scan.startup.specific-offsets": "0:1"}),
            "once",
        ),
        (topic.table("id INT PRIMARY KEY"), "use 'upsert-kafka'"),
        (topic.table("id INT, k STRING METADATA"), "asks for 'k'"),
        (topic.upsert_table("id INT"), "needs a PRIMARY KEY"),
        ("SET table.exec.source.cdc-events-duplicate = true;" + topic.table(options=DEBEZIUM), "needs a PRIMARY KEY"),
    ]:
        assert message in aglet.error(f"{table} SELECT * FROM source")
    assert "'kafka' cannot be written" in aglet.error(f"{topic.table()} INSERT INTO source VALUES (1)")


def test_upserts_become_exact_changes(aglet, kafka):
    topic = kafka.topic()
    for key, value in [(1, "a"), (2, "a"), (1, "b"), (1, "b"), (3, None), (2, None), (4, "b")]:
        topic.put(value and {"id": key, "v": value}, {"id": key})
    topic.send()
    table = topic.upsert_table("id INT PRIMARY KEY NOT ENFORCED, v STRING NOT NULL")
    # As Flink 1.16 gives them.
    expected = [("+I", 1, "a"), ("+I", 2, "a"), ("-U", 1, "a"), ("+U", 1, "b"), ("-D", 2, "a"), ("+I", 4, "b")]
    assert values(aglet.query(f"{table} SELECT * FROM source")) == expected
    assert net_rows(aglet.query(f"{table} SELECT v, count(*) FROM source GROUP BY v")) == [("b", 2)]
    assert net_rows(aglet.query(f"{table} SELECT count(*) FROM source")) == [(2,)]
    assert net_rows(aglet.query(f"{table} SELECT id FROM source WHERE v = 'a'")) == []
    assert values(aglet.query(f"{BATCH} {table} SELECT * FROM source ORDER BY id")) == [(1, "b"), (4, "b")]

    orders = kafka.topic()
    orders.send({"id": 1}, {"id": 2})
    join = "SELECT o.id, v FROM orders o JOIN source FOR SYSTEM_TIME AS OF o.t AS s ON o.id = s.id"
    assert net_rows(aglet.query(table + orders.table("id INT, t AS PROCTIME()", name="orders") + join)) == [(1, "b")]


def test_changes_that_come_twice(aglet, kafka):
    topic = kafka.topic()
    one, two, other = {"id": 1, "n": 1}, {"id": 1, "n": 2}, {"id": 2, "n": 10}
    history = [change(None, one), change(None, other), change(one, two), change(other, {"id": 3, "n": 10})]
    topic.send(*history)
    assert values(aglet.query(f"{BATCH} {topic.table('id INT, n INT', DEBEZIUM)} SELECT sum(n) FROM source")) == [(12,)]
    topic.send(*history[1:])
    script = topic.table("id INT PRIMARY KEY NOT ENFORCED, n INT", DEBEZIUM) + "SELECT sum(n) FROM source"
    assert net_rows(aglet.query(f"SET table.exec.source.cdc-events-duplicate = true; {script}")) == [(12,)]
    assert values(aglet.query(BATCH + script)) == [(12,)]


TIMED = "id INT, ms BIGINT, t AS TO_TIMESTAMP_LTZ(ms, 3), WATERMARK FOR t AS t"
COUNTS = """SELECT SECOND(window_start), count(*) FROM TABLE(TUMBLE(TABLE source, DESCRIPTOR(t), INTERVAL '1' SECOND))
    GROUP BY window_start, window_end"""


def test_each_partition_has_its_own_event_time(aglet, kafka):
    topic = kafka.topic(2)
    topic.send({"ms": 0}, {"ms": 9000}, partition=0)
    topic.send({"ms": 1500}, partition=1)
    process = aglet.start("--format", "json", sql=topic.table(TIMED) + COUNTS)
    process.wait_until(lambda: net_rows(process.rows) == [(0, 1)])
    topic.send({"ms": 1600}, {"ms": 2000}, partition=1)
    process.wait_until(lambda: net_rows(process.rows) == [(0, 1), (1, 2)])


def test_idle_partitions_and_sources_let_time_pass(aglet, kafka):
    topic, silent = kafka.topic(2), kafka.topic()
    topic.send({"ms": 0}, {"ms": 1000})
    both = "CREATE VIEW source AS SELECT * FROM a UNION ALL SELECT * FROM b;"
    script = topic.table(TIMED, name="a") + silent.table(TIMED, name="b") + both + COUNTS
    assert aglet.query(script) == []
    process = aglet.start("--format", "json", sql="SET table.exec.source.idle-timeout = 100ms;" + script)
    process.wait_until(lambda: net_rows(process.rows) == [(0, 1)])
    topic.send({"ms": 2000})
    process.wait_until(lambda: net_rows(process.rows) == [(0, 1), (1, 1)])


def test_a_window_finds_the_retraction_of_a_row_with_an_unstable_value(aglet, kafka):
    """The windows once compared whole rows, so a deleted row with NOW() or its offset in it stayed."""
    topic = kafka.topic()
    first, second = {"id": 1, "ms": 10}, {"id": 2, "ms": 20}
    topic.send(change(None, first), change(None, second), change(first, None), change(None, {"id": 3, "ms": 1000}))
    table = topic.table(f"`offset` BIGINT METADATA, r AS RAND(), {TIMED}", DEBEZIUM)
    windows = "FROM TABLE(TUMBLE(TABLE source, DESCRIPTOR(t), INTERVAL '1' SECOND))"
    ranked = f"SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY id) AS n {windows}"
    assert net_rows(aglet.query(f"{table} SELECT id, r < 1 FROM ({ranked}) WHERE n <= 1")) == [(2, True)]
    totals = f"SELECT min(`offset`), sum(`offset`), count(DISTINCT r) {windows} GROUP BY window_start, window_end"
    assert net_rows(aglet.query(table + totals)) == [(1, 1, 1)]


def test_print_and_blackhole(aglet, kafka):
    topic = kafka.topic()
    topic.send(change(None, {"id": 1}), change({"id": 1}, None))
    script = f"""{QUICK} {topic.table(options=DEBEZIUM | {"properties.group.id": topic.name})}
        CREATE TABLE out (id INT, p STRING) PARTITIONED BY (p) WITH ('connector' = 'print', 'print-identifier' = 'x');
        CREATE TABLE hole (id INT) WITH ('connector' = 'blackhole');
        INSERT INTO out PARTITION (p = 'a') SELECT * FROM source; INSERT INTO hole SELECT * FROM source"""
    assert aglet.sql(script).stdout == "x:p=a> +I[1, a]\nx:p=a> -D[1, a]\n"
    assert topic.group_offsets() == {0: 2}
