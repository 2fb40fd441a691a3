"""Fixtures for the end-to-end tests. Peers start on first use, and everything started is stopped."""

import shutil

import pytest

from tests.support.aglet import Aglet
from tests.support.database import Database
from tools.peers.flink import Flink
from tools.peers.mysql import SMALL_SERVER_FLAGS, MySqlServer
from tools.peers.spark import Spark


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
    """jvms(peer_class, *arguments, zone) gives that peer's one JVM, replacing it if an earlier test left it dead."""
    running = {}

    def get(peer_class, *arguments, zone):
        key = (peer_class, arguments, zone)
        if key not in running or not running[key].running:
            running[key] = peer_class(*arguments, tmp_path_factory.mktemp(peer_class.__name__), zone=zone)
        return running[key]

    yield get
    for peer in running.values():
        peer.stop()


@pytest.fixture(scope="session")
def spark(jvms):
    """spark(hudi_version, zone="UTC") gives Spark with that release of Hudi."""
    return lambda hudi_version, zone="UTC": jvms(Spark, hudi_version, zone=zone)


@pytest.fixture
def flink(jvms):
    return jvms(Flink, zone="UTC")
