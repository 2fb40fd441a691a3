"""One test's own database on a MySQL server."""

import itertools

from tools.peers.mysql import PASSWORD, USER

_numbers = itertools.count(1)


class Database:
    def __init__(self, server):
        self.server = server
        self.name = f"test{next(_numbers)}"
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
