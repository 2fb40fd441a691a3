"""Topics on a real broker, filled through confluent_kafka."""

import itertools
import json
import shutil
from contextlib import suppress

import pytest
from confluent_kafka import ConsumerGroupTopicPartitions, KafkaException, Producer, TopicCollection, TopicPartition
from confluent_kafka.admin import AdminClient, NewPartitions, NewTopic, OffsetSpec

from tests.support.aglet import wait_until, with_clause
from tools.peers.kafka import Kafka

QUICK = "SET 'execution.checkpointing.interval' = '100ms';"


def encode(value):
    return value if value is None or isinstance(value, bytes | str) else json.dumps(value)


def retry(request):
    """Its answer, once the broker is ready to give one."""

    def answered():
        with suppress(KafkaException):
            return [request()]

    return wait_until(answered)[0]


def change(before, after):
    """A message in debezium-json."""
    return {"before": before, "after": after, "op": "c" if before is None else "d" if after is None else "u"}


class Topic:
    def __init__(self, cluster, name, partitions, config):
        self.cluster, self.name, self._config = cluster, name, config
        self._create(partitions)

    def _create(self, partitions):
        self.cluster.admin.create_topics([NewTopic(self.name, partitions, config=self._config)])[self.name].result()
        self._await(partitions)

    def _await(self, partitions):
        self.partitions = partitions
        self._producer = self.cluster.producer()

        # Without the listing, the client would go by what it has cached.
        retry(lambda: (self.cluster.admin.list_topics(self.name), self.offsets(OffsetSpec.latest())))

    def grow(self, partitions):
        self.cluster.admin.create_partitions([NewPartitions(self.name, partitions)])[self.name].result()
        self._await(partitions)

    def recreate(self):
        self.cluster.admin.delete_topics([self.name])[self.name].result()
        wait_until(lambda: self.name not in self.cluster.admin.list_topics().topics)
        self._create(self.partitions)

    def put(self, value, key=None, partition=0, producer=None, **more):
        """Queues one message. A value or key that is not text, bytes or None goes as JSON."""
        (producer or self._producer).produce(self.name, encode(value), encode(key), partition, **more)

    def send(self, *values, producer=None, **how):
        """`put` for each, then waits until all that is queued is stored."""
        for value in values:
            self.put(value, producer=producer, **how)
        assert (producer or self._producer).flush(60) == 0

    def offsets(self, spec):
        asked = {TopicPartition(self.name, number): spec for number in range(self.partitions)}
        answers = {
            it.partition: answer.result().offset for it, answer in self.cluster.admin.list_offsets(asked).items()
        }
        return [answers[number] for number in range(self.partitions)]

    def ids(self):
        """The cluster's and its own, as Kafka's tools spell them."""
        described = retry(lambda: self.cluster.admin.describe_topics(TopicCollection([self.name]))[self.name].result())
        return [
            self.cluster.admin.list_topics().cluster_id,
            str(described.topic_id).replace("+", "-").replace("/", "_"),
        ]

    def expire(self, before, partition=0):
        for answer in self.cluster.admin.delete_records([TopicPartition(self.name, partition, before)]).values():
            answer.result()

    def group_offsets(self):
        """By partition, of the group that is named after the topic."""
        request = [ConsumerGroupTopicPartitions(self.name)]
        answer = retry(lambda: self.cluster.admin.list_consumer_group_offsets(request)[self.name].result())
        return {it.partition: it.offset for it in answer.topic_partitions}

    def set_group_offsets(self, offsets):
        partitions = [TopicPartition(self.name, *item) for item in offsets.items()]
        request = ConsumerGroupTopicPartitions(self.name, partitions)
        retry(lambda: self.cluster.admin.alter_consumer_group_offsets([request])[self.name].result())

    def table(self, columns="id INT", options=None, name="source"):
        """Declares it in JSON, from its start."""
        defaults = {
            "connector": "kafka",
            "topic": self.name,
            "properties.bootstrap.servers": self.cluster.broker.address(),
            "scan.startup.mode": "earliest-offset",
            "scan.topic-partition-discovery.interval": "200ms",
            "format": "json",
        }
        return f"CREATE TABLE {name} ({columns}) {with_clause(defaults | (options or {}))};"

    def upsert_table(self, columns, options=None, name="source"):
        own = {"connector": "upsert-kafka", "key.format": "json", "value.format": "json"}
        return self.table(columns, own | {"format": None, "scan.startup.mode": None} | (options or {}), name)


class Cluster:
    def __init__(self, broker):
        self.broker = broker
        self._numbers = itertools.count()
        self._settings = {"bootstrap.servers": broker.address(), "log_level": 0, "reconnect.backoff.max.ms": 200}
        self.admin = AdminClient(self._settings)

    def producer(self, **settings):
        def check(error, _):
            assert error is None, error

        own = {"on_delivery": check, "message.max.bytes": 32 << 20, "topic.metadata.refresh.fast.interval.ms": 20}
        return Producer(self._settings | own | {key.replace("_", "."): value for key, value in settings.items()})

    def topic(self, partitions=1, name=None, config=None):
        return Topic(self, name or f"topic{next(self._numbers)}", partitions, config or {})

    def replace(self):
        """Puts another cluster at the same address."""
        self.broker.stop()
        self.broker.start(as_new_cluster=True)
        self.admin = AdminClient(self._settings)


@pytest.fixture(scope="session")
def kafka(tmp_path_factory, kdc):
    """A cluster that all tests share. A test that stops its broker starts it again."""
    folder = tmp_path_factory.mktemp("kafka")
    with Kafka(folder, kdc) as broker:
        yield Cluster(broker)
    shutil.rmtree(folder / "data")
