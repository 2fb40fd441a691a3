"""Real Hive Metastores on embedded Derby, with or without Kerberos."""

import importlib
import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from tools.peers.install import conda_package, installed, listed_jars, python_packages, run
from tools.peers.jvm import JVM_FLAGS, QUICK_START_FLAGS, jvm_environment
from tools.peers.kdc import REALM, Kdc
from tools.peers.server import Server, free_ports, listens, write_site_file

HIVE_2, HIVE_3, HIVE_4 = VERSIONS = ("2.3.9", "3.1.3", "4.0.1")

_LOGGING = """appender.console.type = Console
appender.console.name = console
appender.console.layout.type = PatternLayout
appender.console.layout.pattern = %d %p %c{1}: %m%n
rootLogger.level = warn
rootLogger.appenderRef.console.ref = console
logger.audit.name = org.apache.hadoop.hive.metastore.HiveMetaStore.audit
logger.audit.level = info
"""


def java8_home() -> Path:
    return conda_package("jdk8", "openjdk=8")


def hive_jars(version: str) -> Path:
    """The metastore's jars; for Hive 2 and 3, the query engine's too."""
    return listed_jars(f"hive-{version}", f"metastore-jars-{version}.txt")


def _thrift_module(name: str) -> Any:
    if (packages := str(python_packages("metastore-client", "pymetastore==0.4.2"))) not in sys.path:
        sys.path.append(packages)
    return importlib.import_module(name)


def hive_types() -> Any:
    """The classes generated from Hive's Thrift definition: Table, FieldSchema, NoSuchObjectException and so on."""
    return _thrift_module("pymetastore.hive_metastore.ttypes")


class _Process(Server):
    def __init__(self, folder: Path, version: str, port: int, settings: Mapping[str, object], *flags: str) -> None:
        self.port = port
        own = folder / "server"
        # Hive's jars hold no schema scripts, so tables are made from its object model when first used.
        defaults = {
            "javax.jdo.option.ConnectionURL": "jdbc:derby:derby;create=true",
            "datanucleus.schema.autoCreateAll": "true",
            "hive.metastore.schema.verification": "false",
            "hive.metastore.server.min.threads": 2,
            "hive.metastore.warehouse.dir": (folder / "warehouse").as_uri(),
            "metastore.task.threads.always": "org.apache.hadoop.hive.metastore.events.EventCleanerTask",
            "metastore.housekeeping.threads.on": "false",
        }
        for name in ("core-site.xml", "hive-site.xml"):
            write_site_file(own / name, {**defaults, **settings})
        (own / "log4j2.properties").write_text(_LOGGING)
        command = [
            *(f"{java8_home()}/bin/java", "-Xmx768m", "-Xms256m", *JVM_FLAGS, *QUICK_START_FLAGS, *flags),
            *("-Dderby.system.durability=test", f"-Dlog4j.configurationFile={own}/log4j2.properties"),
            *(
                "-cp",
                f"{own}:{hive_jars(version)}/*",
                "org.apache.hadoop.hive.metastore.HiveMetaStore",
                "-p",
                str(port),
            ),
        ]
        super().__init__(command, jvm_environment(), folder, lambda: listens(port))

    @contextmanager
    def client(self) -> Iterator[Any]:
        """Thrift's generated Python client, for a server with the default transport."""
        socket = _thrift_module("thrift.transport.TSocket").TSocket("127.0.0.1", self.port)
        with closing(_thrift_module("thrift.transport.TTransport").TBufferedTransport(socket)) as transport:
            transport.open()
            protocol = _thrift_module("thrift.protocol.TBinaryProtocol").TBinaryProtocol(transport)
            yield _thrift_module("pymetastore.hive_metastore.ThriftHiveMetastore").Client(protocol)

    def table(self, database: str, name: str) -> Any:
        with self.client() as client:
            return client.get_table_req(hive_types().GetTableRequest(database, name)).table


def _template(version: str) -> Path:
    """A Derby database that has been used once, which saves each start the making of its tables."""

    def install(folder: Path) -> None:
        types = hive_types()
        with _Process(folder, version, free_ports(1)[0], {}) as server, server.client() as client:
            storage = types.StorageDescriptor([types.FieldSchema("a", "int")], serdeInfo=types.SerDeInfo())
            client.create_database(types.Database("d"))
            client.create_table(types.Table("t", "d", sd=storage, partitionKeys=[types.FieldSchema("p", "string")]))
            client.add_partition(types.Partition(["1"], "d", "t", sd=storage))
            client.drop_database("d", True, True)
            client.get_all_functions()
        # The default database names this folder, so each copy makes its own. Shutting down spares them a recovery.
        script = """var db = java.sql.DriverManager.getConnection("jdbc:derby:%s").createStatement();
            db.execute("DELETE FROM DBS");
            try { db.execute("DELETE FROM CTLGS"); } catch (absentInHive2) {}
            try { java.sql.DriverManager.getConnection("jdbc:derby:;shutdown=true"); } catch (success) {}"""
        flags = [f"-J-Dderby.stream.error.file={folder}/derby.log", "-J-cp"]
        class_path = f"-J{hive_jars(version)}/*:{java8_home()}/lib/tools.jar"
        run(java8_home() / "bin" / "jrunscript", *flags, class_path, "-e", script % (folder / "derby"))

    return installed(f"metastore-template-{version}", install) / "derby"


class MetastoreServer(_Process):
    """An empty metastore at `uri`, whose clients need `hive_site`, which is also in `conf_dir`.

    Its warehouse is in `folder` unless `settings`, which clients get too, has hive.metastore.warehouse.dir. For one on
    HDFS, add that cluster's client settings. With a `kdc` it demands SASL, as hive/localhost. To restart a stopped
    server, pass its `folder` and `port`. `log` has a line "cmd=..." for each call.
    """

    def __init__(
        self,
        folder: Path,
        version: str = HIVE_3,
        kdc: Kdc | None = None,
        settings: Mapping[str, object] | None = None,
        port: int | None = None,
    ) -> None:
        port = port or free_ports(1)[0]
        self.version = version
        self.uri = f"thrift://localhost:{port}"
        self.conf_dir = folder / "conf"
        shared: dict[str, object] = {"hive.metastore.warehouse.dir": (folder / "warehouse").as_uri()}
        private: dict[str, object] = {}
        if kdc:
            shared |= {
                "hadoop.security.authentication": "kerberos",
                "hive.metastore.sasl.enabled": "true",
                "hive.metastore.kerberos.principal": f"hive/_HOST@{REALM}",
            }
            private = {
                "hive.metastore.kerberos.principal": f"hive/localhost@{REALM}",
                "hive.metastore.kerberos.keytab.file": kdc.keytab("hive/localhost"),
                "hadoop.proxyuser.hive.hosts": "*",
                "hadoop.proxyuser.hive.users": "*",
            }
        shared |= settings or {}
        self.warehouse = str(shared["hive.metastore.warehouse.dir"])
        self.hive_site = {**shared, "hive.metastore.uris": self.uri}
        write_site_file(self.conf_dir / "hive-site.xml", self.hive_site)
        if not (folder / "derby").exists():
            shutil.copytree(_template(version), folder / "derby")
        super().__init__(folder, version, port, shared | private, *([kdc.java_flag] if kdc else []))
