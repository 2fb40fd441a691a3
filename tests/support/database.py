"""Fixtures that give a test its own database on a MySQL or MariaDB server."""

import functools
import itertools
import shutil
from contextlib import contextmanager

import pytest

from tools.peers.mysql import DEFAULT_VERSION, PASSWORD, USER, VERSIONS, MySqlServer

_numbers = itertools.count(1)


class Database:
    def __init__(self, server, existing_name=None):
        self.server = server
        self.name = existing_name or f"test{next(_numbers)}"
        if not existing_name:
            server.sql(f"CREATE DATABASE {self.name}")

    def sql(self, statements):
        """Runs the statements on a new connection, and returns the last one's rows as tuples."""
        return self.server.sql(statements, self.name)

    def connect(self):
        return self.server.connect(self.name)

    def cdc_options(self, table):
        """The options of a mysql-cdc table that follows `table`."""
        return {
            "connector": "mysql-cdc",
            "hostname": "127.0.0.1",
            "port": self.server.port,
            "username": USER,
            "password": PASSWORD,
            "database-name": self.name,
            "table-name": table,
        }


@contextmanager
def _servers(tmp_path_factory):
    started = []

    def start(version, flags=()):
        folder = tmp_path_factory.mktemp("mysql")
        server = MySqlServer(folder / "data", flags, version)
        started.append((server, folder))
        server.start()
        return server

    yield start
    for server, folder in started:
        server.kill()
        shutil.rmtree(folder)


@pytest.fixture(scope="session")
def mysql_of(tmp_path_factory):
    """mysql_of(version) gives a fresh database on a shared server: leave its settings and binlogs alone."""
    with _servers(tmp_path_factory) as start:
        shared = functools.cache(start)
        yield lambda version: Database(shared(version))


@pytest.fixture
def mysql(mysql_of):
    return mysql_of(DEFAULT_VERSION)


@pytest.fixture(params=VERSIONS)
def every_mysql(request, mysql_of):
    """As `mysql`, but the test runs once for each version."""
    return mysql_of(request.param)


@pytest.fixture
def start_mysql(tmp_path_factory):
    with _servers(tmp_path_factory) as start:
        yield start


@pytest.fixture
def private_mysql(start_mysql):
    """private_mysql(*mysqld_flags, version=...) gives a database on a server of this test's own."""
    return lambda *flags, version=DEFAULT_VERSION: Database(start_mysql(version, flags))


@pytest.fixture
def mysql_replica(start_mysql):
    """mysql_replica(database, *mysqld_flags) gives that private database on a new replica, which has caught up."""

    def start(database, *flags):
        replica = start_mysql(database.server.version, flags)
        replica.follow(database.server)
        replica.catch_up(database.server)
        return Database(replica, database.name)

    return start
