"""Fixtures for the servers that hold tables. Each is shared by all tests, so keep to a folder of your own."""

import shutil

import pytest

from tools.peers.hdfs import Hdfs
from tools.peers.kdc import Kdc
from tools.peers.s3 import S3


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
