"""Fixtures for the end-to-end tests. Peers start on first use, and everything started is stopped."""

import shutil

import pytest

from tests.support.aglet import Aglet
from tests.support.database import Database
from tests.support.engines import FLINK, HUDI_RS, AgletEngine, FlinkEngine, HudiRsEngine, SparkEngine
from tools.peers.flink import Flink
from tools.peers.mysql import SMALL_SERVER_FLAGS, MySqlServer
from tools.peers.spark import Spark

pytest_plugins = ["tests.support.catalogs", "tests.support.metastores", "tests.support.stores"]


@pytest.fixture
def aglet(tmp_path):
    runner = Aglet(tmp_path)
    yield runner
    runner.kill_all()


def _mysql_servers(tmp_path_factory):
    started = []

    def start(*flags):
        folder = tmp_path_factory.mktemp("mysql")
        server = MySqlServer(folder / "data", [*SMALL_SERVER_FLAGS, *flags])
        started.append((server, folder))
        server.start()
        return server

    yield start
    for server, folder in started:
        server.kill()
        shutil.rmtree(folder)


@pytest.fixture(scope="session")
def shared_mysql_server(tmp_path_factory):
    for start in _mysql_servers(tmp_path_factory):
        yield start()


@pytest.fixture
def mysql(shared_mysql_server):
    """A fresh database on a server that all tests share, so leave its global settings and binlogs alone."""
    return Database(shared_mysql_server)


@pytest.fixture
def private_mysql(tmp_path_factory):
    """private_mysql(*mysqld_flags) gives a database on a server of this test's own."""
    for start in _mysql_servers(tmp_path_factory):
        yield lambda *flags, start=start: Database(start(*flags))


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
