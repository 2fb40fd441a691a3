"""Fixtures for catalogs: Hive Metastore and DLF behind one face, and real Hive."""

import itertools
from dataclasses import dataclass

import pytest

from tests.support.aglet import with_clause
from tools.peers.hive import Hive
from tools.peers.metastore import HIVE_2, HIVE_3
from tools.peers.server import write_site_file

COW_FORMAT = "org.apache.hudi.hadoop.HoodieParquetInputFormat"
REAL_TIME_FORMAT = "org.apache.hudi.hadoop.realtime.HoodieParquetRealtimeInputFormat"
# Hudi 0.15's real-time reader fails in Hive 3 on a table with a timestamp, whoever wrote it.
HUDI_IN_HIVE = {HIVE_2: "0.15.0", HIVE_3: "1.2.0"}

_numbers = itertools.count(1)


def new_database():
    return f"db{next(_numbers)}"


@dataclass
class Entry:
    """A table as a service holds it. Columns are (name, type, comment)."""

    type: str
    location: str
    formats: tuple
    columns: list
    partition_keys: list
    serde_parameters: dict
    parameters: dict


def local(location):
    return "/" + location.removeprefix("file:").lstrip("/") if location.startswith("file:") else location


class HmsService:
    """A database of this test's own, yet to be created, in a real Hive Metastore."""

    def __init__(self, server):
        self.server = server
        self.database = new_database()
        self.conf_dir = server.conf_dir
        self.hive_site = server.hive_site
        self.warehouse = local(server.warehouse)
        self.options = {"type": "hudi", "mode": "hms", "hive.conf.dir": server.conf_dir}

    def table_names(self):
        with self.server.client() as client:
            return sorted(client.get_all_tables(self.database))

    def entry(self, name):
        table = self.server.table(self.database, name)
        storage = table.sd
        columns = [[(c.name, c.type, c.comment or "") for c in part] for part in (storage.cols, table.partitionKeys)]
        formats = (storage.inputFormat, storage.outputFormat, storage.serdeInfo.serializationLib)
        serde = storage.serdeInfo.parameters
        return Entry(table.tableType, local(storage.location), formats, *columns, serde, table.parameters)

    def partitions(self, name):
        """By values: the location, and the names of the columns."""
        with self.server.client() as client:
            found = client.get_partitions(self.database, name, -1)
        return {tuple(p.values): (local(p.sd.location), [c.name for c in p.sd.cols]) for p in found}


class DlfService:
    """The same in the stand-in for DLF."""

    def __init__(self, server, folder):
        self.server = server
        self.database = new_database()
        self.conf_dir = folder / "dlf-conf"
        self.warehouse = str(folder / "dlf-warehouse")
        self.hive_site = server.hive_site() | {"hive.metastore.warehouse.dir": f"file:{self.warehouse}"}
        write_site_file(self.conf_dir / "hive-site.xml", self.hive_site)
        self.options = {"type": "dlf", "warehouse": f"file:{self.warehouse}", **server.catalog_options()}

    def table_names(self):
        return sorted(name for database, name in list(self.server.catalog.tables) if database == self.database)

    def entry(self, name):
        table = self.server.catalog.tables[self.database, name]
        storage = table["Sd"]
        parts = (storage["Cols"], table.get("PartitionKeys", []))
        columns = [[(c["Name"], c["Type"], c.get("Comment", "")) for c in part] for part in parts]
        formats = (storage["InputFormat"], storage["OutputFormat"], storage["SerDeInfo"]["SerializationLib"])
        serde = storage["SerDeInfo"]["Parameters"]
        return Entry(table["TableType"], local(storage["Location"]), formats, *columns, serde, table["Parameters"])

    def partitions(self, name):
        found = dict(self.server.catalog.partitions.get((self.database, name), {}))
        return {k: (local(p["Sd"]["Location"]), [c["Name"] for c in p["Sd"]["Cols"]]) for k, p in found.items()}


class DfsService:
    def __init__(self, folder):
        self.database = new_database()
        self.warehouse = str(folder / "lake")
        self.options = {"type": "hudi", "catalog.path": self.warehouse}


def use(service, **options):
    """The statements that make the service's database the current one."""
    return (
        f"CREATE CATALOG c {with_clause(service.options | options)};\n"
        f"CREATE DATABASE IF NOT EXISTS c.{service.database};\nUSE c.{service.database};\n"
    )


@pytest.fixture
def hms_service(metastores):
    return HmsService(metastores(HIVE_3))


@pytest.fixture
def dlf_service(dlf, tmp_path):
    return DlfService(dlf, tmp_path)


@pytest.fixture
def dfs_service(tmp_path):
    return DfsService(tmp_path)


@pytest.fixture(params=["hms", "dlf"])
def service(request):
    """Each of the two services."""
    return request.getfixturevalue(f"{request.param}_service")


@pytest.fixture(params=["dfs", "hms", "dlf"])
def catalog(request):
    """Each kind of catalog."""
    return request.getfixturevalue(f"{request.param}_service")


@pytest.fixture(scope="session")
def hive(jvms):
    """hive(version, kdc=None) gives that Hive."""
    return lambda version, kdc=None: jvms(Hive, version, HUDI_IN_HIVE[version], kdc)
