"""Fixtures for Hive Metastore and DLF."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.metastore_driver import Driver
from tools.peers.dlf import Dlf
from tools.peers.metastore import HIVE_3, MetastoreServer
from tools.peers.server import write_site_file


class Metastores:
    """Servers that all tests share, so keep to a database of your own. Each starts when it is first asked for."""

    def __init__(self, tmp_path_factory):
        self._folders = tmp_path_factory
        self._starting = ThreadPoolExecutor()
        self._servers = {}

    def start(self, version=HIVE_3, kdc=None, settings=None):
        """Returns at once, with a future. The arguments are MetastoreServer's."""
        key = (version, kdc, frozenset((settings or {}).items()))
        if key not in self._servers:
            if kdc:
                kdc.keytab("hive/localhost")  # Two threads must not both create it.
            folder = self._folders.mktemp("metastore")
            self._servers[key] = self._starting.submit(MetastoreServer, folder, version, kdc, settings)
        return self._servers[key]

    def __call__(self, version=HIVE_3, kdc=None, settings=None):
        return self.start(version, kdc, settings).result()

    def stop(self):
        for starting in self._servers.values():
            if not starting.exception():
                starting.result().stop()
                shutil.rmtree(starting.result().conf_dir.parent)
        self._starting.shutdown()


@pytest.fixture(scope="session")
def metastores(tmp_path_factory):
    """metastores(version, kdc=None, settings=None) gives that server; metastores.start(...) only sets it going."""
    servers = Metastores(tmp_path_factory)
    yield servers
    servers.stop()


@pytest.fixture
def dlf():
    """An empty stand-in for DLF, of this test's own."""
    server = Dlf()
    server.start()
    yield server
    server.stop()


@pytest.fixture
def driver(tmp_path):
    """driver(hive_site, options=None, env=None) opens what that hive-site.xml names; driver() opens nothing yet."""
    started = []

    def start(hive_site=None, options=None, env=None):
        started.append(Driver(env or {}))
        if hive_site is not None:
            folder = tmp_path / f"conf-{len(started)}"
            write_site_file(folder / "hive-site.xml", hive_site)
            started[-1].Open(folder, options or {})
        return started[-1]

    yield start
    assert not any([each.close() for each in started]), "a library printed to standard error"  # noqa: C419
