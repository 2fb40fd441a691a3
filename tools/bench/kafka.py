"""Debezium's changes from a real Kafka broker into Hudi."""

import random
import sys
import zlib
from pathlib import Path

from confluent_kafka import Consumer, Producer, TopicPartition
from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewTopic

from tools.bench.measure import measure_process
from tools.bench.result import Result, check_rows
from tools.bench.runner import Runner, WriteStats
from tools.peers.kafka import Kafka

TOPIC = "orders"
PARTITIONS = 4
COLUMNS = "id, customer_id, status, amount, quantity, floor(weight * 4), token, note, updated_at, region"
STATUSES = "new", "paid", "shipped", "returned"
START_MS = 1_767_225_600_000


def order(key: int, version: int, region: str | None = None) -> tuple[str, str]:
    """A version of a row as JSON, and as the checksum spells it."""
    mixed = (key * 2654435761 + version * 40503) * 0x9E3779B97F4A7C15 % 2**64
    customer, status, amount = key * 7919 % 100_000, STATUSES[version % 4], f"{mixed % 99_991}.{mixed % 100:02}"
    quantity, quarters, token, note = mixed % 20, mixed % 4001, f"{mixed:016x}", f"note {mixed % 1013} of order {key}"
    updated, region = START_MS + version, region or f"r{key % 4}"
    return (
        f'{{"id":{key},"customer_id":{customer},"status":"{status}","amount":{amount},"quantity":{quantity},'
        f'"weight":{quarters / 4},"token":"{token}","note":"{note}","updated_at":{updated},"region":"{region}"}}',
        f"{key}|{customer}|{status}|{amount}|{quantity}|{quarters}|{token}|{note}|{updated}|{region}",
    )


def envelope(before: str, after: str, number: int) -> str:
    operation = "c" if before == "null" else "d" if after == "null" else "u"
    return (
        f'{{"before":{before},"after":{after},"source":{{"version":"2.7.3.Final","connector":"mysql","name":"shop",'
        f'"ts_ms":{START_MS + number},"snapshot":"false","db":"shop","sequence":null,"table":"orders","server_id":1,'
        f'"gtid":null,"file":"binlog.000042","pos":{number * 211},"row":0,"thread":17,"query":null}},'
        f'"op":"{operation}","ts_ms":{START_MS + number + 3},"transaction":null}}'
    )


def fill(address: str, changes: int) -> list[int]:
    """Half are inserts, and a tenth of the rest deletes with their tombstones. Returns the table's checksum."""
    admin = AdminClient({"bootstrap.servers": address})
    admin.create_topics([NewTopic(TOPIC, PARTITIONS)])[TOPIC].result()
    producer = Producer({"bootstrap.servers": address, "enable.idempotence": True, "batch.size": 1 << 16})
    rng = random.Random(0)
    versions: dict[int, int] = {}

    def send(key: int, value: str | None) -> None:
        producer.produce(TOPIC, value, f'{{"id":{key}}}', key % PARTITIONS)

    for number in range(changes):
        key = rng.randrange(number // 2 + 1) if number % 2 else number // 2
        old = versions.pop(key, None)
        deletes = old is not None and rng.random() < 0.1
        before = "null" if old is None else order(key, old)[0]
        send(key, envelope(before, "null" if deletes else order(key, number)[0], number))
        if deletes:
            send(key, None)
        else:
            versions[key] = number
        if number % 20_000 == 0:
            producer.flush()
    # By these, the end of Flink's run shows in its commits.
    last = [(key, *order(key, changes, f"last{key % PARTITIONS}")) for key in range(changes, changes + PARTITIONS)]
    for key, row, _ in last:
        send(key, envelope("null", row, changes))
    producer.flush()
    total = sum(zlib.crc32(order(key, version)[1].encode()) for key, version in versions.items())
    return [len(versions) + len(last), total + sum(zlib.crc32(text.encode()) for _, _, text in last)]


def drain(address: str) -> None:
    """Takes every message from librdkafka, and does nothing with it."""
    quick = {"fetch.queue.backoff.ms": 5, "fetch.wait.max.ms": 50, "enable.auto.commit": False}
    consumer = Consumer({"bootstrap.servers": address, "group.id": "drain", **quick})
    partitions = [TopicPartition(TOPIC, number, 0) for number in range(PARTITIONS)]
    left = sum(consumer.get_watermark_offsets(partition)[1] for partition in partitions)
    consumer.assign(partitions)
    while left > 0:
        left -= len(consumer.consume(min(left, 1000)))


def debezium(workload: str, runner: Runner) -> Result:
    def reached_every_end(commits: WriteStats) -> bool:
        return len({stats["partitionPath"] for stats in commits if "last" in stats["partitionPath"]}) == PARTITIONS

    with Kafka(runner.new_folder(), full_speed=True) as broker:
        expected = fill(broker.address(), runner.rows * 2 // 5)
        command: list[str | Path] = [sys.executable, "-m", __name__, broker.address()]
        drained = runner.median(lambda folder: measure_process(command, None, folder))
        result = Result(runner.aglet(workload, BROKER=broker.address()))
        result.compare_with_drain(drained, at_most=None)
        if runner.with_peers:
            result.compare_with_flink(runner.flink(workload, reached_every_end, BROKER=broker.address()), 10)
    check_rows(runner, result.aglet, COLUMNS, expected)
    return result


if __name__ == "__main__":
    drain(sys.argv[1])
