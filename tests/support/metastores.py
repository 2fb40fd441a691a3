"""Fixtures for Hive Metastore and DLF."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from tools.peers.dlf import Dlf
from tools.peers.metastore import HIVE_3, MetastoreServer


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
