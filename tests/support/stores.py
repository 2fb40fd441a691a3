"""Fixtures for the servers that hold tables. Each is shared by all tests, so keep to a folder of your own."""

import shutil
import uuid
from contextlib import ExitStack
from dataclasses import dataclass

import pytest

from tests.support.aglet import with_clause
from tests.support.fronts import Oss, Proxy
from tools.peers.hdfs import Hdfs
from tools.peers.kdc import Kdc
from tools.peers.s3 import BUCKET, KEY_ID, S3, SECRET


def _running(tmp_path_factory, server_class, *arguments):
    folder = tmp_path_factory.mktemp(server_class.__name__)
    with server_class(folder, *arguments) as server:
        yield server
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def kdc(tmp_path_factory):
    yield from _running(tmp_path_factory, Kdc)


@pytest.fixture(scope="session")
def hdfs(tmp_path_factory):
    yield from _running(tmp_path_factory, Hdfs)


@pytest.fixture(scope="session")
def secure_hdfs(tmp_path_factory, kdc):
    yield from _running(tmp_path_factory, Hdfs, kdc)


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    yield from _running(tmp_path_factory, S3)


@pytest.fixture
def oss(s3):
    """A stand-in for OSS before `s3`. Its `options` reach it."""
    with Oss(s3) as front:
        yield front


@dataclass
class Store:
    """A fresh folder at `path`, and the options that reach it. They lead through `proxy`, if there is one."""

    path: str
    options: dict
    proxy: Proxy = None

    def table(self, name="t", **options):
        """A WITH clause."""
        return with_clause({"connector": "hudi", "path": f"{self.path}/{name}", **self.options, **options})

    @property
    def flags(self):
        """The options for a command such as `aglet compact`."""
        return [f"-D{key}={value}" for key, value in self.options.items()]


@pytest.fixture
def store(request):
    """store(kind, proxied=False) gives a Store on "s3", "oss", "hdfs" or "secure_hdfs"."""
    with ExitStack() as stack:

        def make(kind, *, proxied=False):
            server = request.getfixturevalue(kind)
            folder = uuid.uuid4().hex[:8]
            if kind == "oss":
                return Store(f"oss://{BUCKET}/{folder}", dict(server.options))
            port = server.port if kind == "s3" else server.http_port
            proxy = stack.enter_context(Proxy(port)) if proxied else None
            address = proxy.address if proxy else f"localhost:{port}"
            if kind == "s3":
                options = {"s3.endpoint": f"http://{address}", "s3.access-key": KEY_ID, "s3.secret-key": SECRET}
                return Store(f"s3a://{BUCKET}/{folder}", options, proxy)
            return Store(f"{server.uri}/{folder}", {"hadoop.dfs.namenode.http-address": address}, proxy)

        yield make
