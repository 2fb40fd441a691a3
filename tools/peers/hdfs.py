"""Real HDFS 3.3 on one node, with WebHDFS, and with or without Kerberos."""

from collections.abc import Mapping
from pathlib import Path

from tools.peers.install import SOURCES, installed, listed_jars, run
from tools.peers.jvm import JVM_FLAGS, QUICK_START_FLAGS, java_home, jvm_environment
from tools.peers.kdc import REALM, Kdc
from tools.peers.server import Server, free_ports, write_site_file


def _class_path() -> str:
    jars = listed_jars("hdfs-jars", "hdfs-jars.txt")
    source = SOURCES / "HdfsServer.java"

    def install(folder: Path) -> None:
        # The web servers insist on these folders, which the Maven jars lack.
        for name in ("hdfs", "datanode", "static"):
            (folder / "webapps" / name).mkdir(parents=True)
        run(java_home() / "bin" / "javac", "-proc:none", "-cp", f"{jars}/*", "-d", folder, source)

    return f"{installed('hdfs-server', install, source.read_text())}:{jars}/*"


def _kerberos_settings(kdc: Kdc) -> dict[str, object]:
    settings: dict[str, object] = {
        "dfs.web.authentication.kerberos.principal": f"HTTP/localhost@{REALM}",
        "dfs.web.authentication.kerberos.keytab": kdc.keytab("HTTP/localhost"),
        "hadoop.http.authentication.type": "kerberos",
        "hadoop.http.authentication.kerberos.principal": f"HTTP/localhost@{REALM}",
        "hadoop.http.authentication.kerberos.keytab": kdc.keytab("HTTP/localhost"),
        "hadoop.http.filter.initializers": "org.apache.hadoop.security.AuthenticationFilterInitializer",
        # A metastore acts as its caller.
        "hadoop.proxyuser.hive.hosts": "*",
        "hadoop.proxyuser.hive.users": "*",
        "dfs.block.access.token.enable": "true",
        "ignore.secure.ports.for.testing": "true",
    }
    for node in ("namenode", "datanode"):
        settings[f"dfs.{node}.kerberos.principal"] = f"hdfs/localhost@{REALM}"
        settings[f"dfs.{node}.keytab.file"] = kdc.keytab("hdfs/localhost")
    return settings


class Hdfs(Server):
    """An empty file system at `uri`. Clients need `environment`, which names `conf_dir`, or else `client_settings`.

    Anyone may write anywhere, except that with a `kdc` permissions are checked, and /private is closed.
    """

    def __init__(self, folder: Path, kdc: Kdc | None = None, settings: Mapping[str, object] | None = None) -> None:
        self.rpc_port, self.http_port = free_ports(2)
        self.uri = f"hdfs://localhost:{self.rpc_port}"
        self.conf_dir = folder / "conf"
        self.environment = {"HADOOP_CONF_DIR": str(self.conf_dir), **(kdc.environment if kdc else {})}
        core = {"fs.defaultFS": self.uri, "hadoop.security.authentication": "kerberos" if kdc else "simple"}
        hdfs = {"dfs.namenode.http-address": f"localhost:{self.http_port}", "dfs.replication": "1"}
        if kdc:
            hdfs["dfs.namenode.kerberos.principal"] = f"hdfs/localhost@{REALM}"
        self.client_settings = core | hdfs
        write_site_file(self.conf_dir / "core-site.xml", core)
        write_site_file(self.conf_dir / "hdfs-site.xml", hdfs)

        own = folder / "server"
        server_settings = {
            **self.client_settings,
            "hadoop.tmp.dir": own,
            "hadoop.http.authentication.signature.secret.file": own / "absent-so-random",
            "dfs.permissions.enabled": "true" if kdc else "false",
            "dfs.namenode.safemode.extension": 0,
            "dfs.heartbeat.interval": 1,
            # Closing a file would often pause for 400 ms, for the report of its block.
            "dfs.client.block.write.locateFollowingBlock.initial.delay.ms": 10,
            "dfs.client.block.write.locateFollowingBlock.retries": 10,
            "dfs.datanode.hostname": "localhost",
            **{f"dfs.datanode.{name}": "127.0.0.1:0" for name in ("address", "http.address", "ipc.address")},
            **(_kerberos_settings(kdc) if kdc else {}),
            **(settings or {}),
        }
        for name in ("core-site.xml", "hdfs-site.xml"):
            write_site_file(own / name, server_settings)
        (own / "log4j.properties").write_text(
            "log4j.rootLogger=WARN,out\nlog4j.appender.out=org.apache.log4j.ConsoleAppender\n"
            "log4j.appender.out.layout=org.apache.log4j.SimpleLayout\n"
        )
        flags = ["-Xmx768m", *JVM_FLAGS, *QUICK_START_FLAGS, *([kdc.java_flag] if kdc else [])]
        command = [f"{java_home()}/bin/java", *flags, "-cp", f"{own}:{_class_path()}", "HdfsServer"]
        super().__init__(command, jvm_environment(), folder, lambda: "HDFS is ready" in self.log.read_text())
