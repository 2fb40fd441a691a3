"""Fixtures for the end-to-end tests. Peers start on first use, and everything started is stopped."""

import signal

import pytest

from tests.support.aglet import Aglet
from tests.support.engines import FLINK, HUDI_RS, AgletEngine, FlinkEngine, HudiRsEngine, SparkEngine
from tools.peers.flink import Flink
from tools.peers.spark import Spark

pytest_plugins = [
    "tests.support.catalogs",
    "tests.support.database",
    "tests.support.kafka",
    "tests.support.metastores",
    "tests.support.stores",
]

# Each process starts its own peers, so tests that need the same slow ones run in the same process.
PEER_GROUPS = {
    "kafka": {"kafka"},
    "cluster": {"metastores", "service", "catalog", "hive", "store", "hdfs", "kdc"},
    "engines": {"jvms"},
}


def pytest_configure():
    # A shell's background job ignores Ctrl-C, and so would the processes that tests send it to.
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        groups = (name for name, fixtures in PEER_GROUPS.items() if not fixtures.isdisjoint(item.fixturenames))
        item.add_marker(pytest.mark.xdist_group(next(groups, item.path.stem)))


@pytest.fixture
def aglet(tmp_path):
    runner = Aglet(tmp_path)
    yield runner
    runner.kill_all()


@pytest.fixture(scope="session")
def jvms(tmp_path_factory):
    """jvms(peer_class, *arguments) gives that peer's one JVM, replacing it if an earlier test left it dead."""
    running = {}

    def get(peer_class, *arguments):
        key = (peer_class, arguments)
        if key not in running or not running[key].running:
            running[key] = peer_class(*arguments, tmp_path_factory.mktemp(peer_class.__name__))
        return running[key]

    yield get
    for peer in running.values():
        peer.stop()


@pytest.fixture(scope="session")
def spark(jvms):
    """spark(hudi_version) gives Spark with that release of Hudi."""
    return lambda hudi_version: jvms(Spark, hudi_version)


@pytest.fixture
def flink(jvms):
    yield (server := jvms(Flink))
    if server.running:
        server.sql()  # Ends a query that the test left running.


@pytest.fixture
def ours(aglet):
    return AgletEngine(aglet)


@pytest.fixture
def peer(jvms, spark):
    """peer(name, options=None) gives the engine of that name in support/engines.py."""

    def get(name, options=None):
        if name == HUDI_RS:
            return HudiRsEngine()
        return FlinkEngine(jvms(Flink), options) if name == FLINK else SparkEngine(spark(name), name, options)

    return get
