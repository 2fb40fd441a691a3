"""Real Hive 2.3 and 3.1 with Hudi's input formats, in one JVM that runs MapReduce locally."""

from collections.abc import Mapping
from pathlib import Path

from tools.peers.install import SOURCES, installed, maven_jars, run
from tools.peers.jvm import JVM_FLAGS, QUICK_START_FLAGS, RequestServer, jvm_environment
from tools.peers.kdc import REALM, Kdc
from tools.peers.metastore import hive_jars, java8_home
from tools.peers.spark import hudi_bundle

# The input formats come from Hudi's Spark bundle, which expects a newer Avro and Parquet than those inside hive-exec.
_FORMAT_JARS = [
    "com.esotericsoftware:kryo-shaded:4.0.2",
    "com.esotericsoftware:minlog:1.3.0",
    "com.github.luben:zstd-jni:1.5.5-4",
    "org.apache.avro:avro:1.11.4",
    "org.apache.commons:commons-compress:1.23.0",
    "org.apache.parquet:parquet-hadoop-bundle:1.13.1",
    "org.objenesis:objenesis:2.5.1",
    "org.xerial.snappy:snappy-java:1.1.10.5",
]

_SETTINGS = {
    "hive.execution.engine": "mr",
    "mapreduce.framework.name": "local",
    "hive.exec.submit.local.task.via.child": "false",
    "hive.auto.convert.join": "false",
    "hive.input.format": "org.apache.hadoop.hive.ql.io.HiveInputFormat",
    "hive.vectorized.execution.enabled": "false",
    "hive.cbo.enable": "false",
    "hive.exec.counters.pull.interval": "20",
    "fs.defaultFS": "file:///",
}


class Hive(RequestServer):
    """One JVM, started in the background. With a `kdc` it is logged in, and talks only to servers that demand that."""

    def __init__(self, version: str, hudi_version: str, kdc: Kdc | None, folder: Path) -> None:
        java, source = java8_home() / "bin", SOURCES / "HiveServer.java"
        jars = f"{maven_jars('hive-formats', _FORMAT_JARS)}/*:{hive_jars(version)}/*:{hudi_bundle(hudi_version)}/*"

        def compile_server(classes: Path) -> None:
            classes.mkdir()
            run(java / "javac", "-proc:none", "-cp", jars, "-d", classes, source)

        classes = installed(f"hive-server-{version}", compile_server, source.read_text())
        self._settings = _SETTINGS | {
            "hadoop.tmp.dir": str(folder / "hadoop"),
            "mapreduce.jobtracker.staging.root.dir": str(folder / "staging"),
            "hive.exec.scratchdir": str(folder / "scratch"),
            # Hive asks for this one even without YARN.
            "yarn.resourcemanager.principal": f"hive/localhost@{REALM}",
        }
        command = [
            *(f"{java}/java", "-Xmx1g", *JVM_FLAGS, *QUICK_START_FLAGS, *([kdc.java_flag] if kdc else [])),
            *("-Dfile.encoding=UTF-8", f"-Djava.io.tmpdir={folder}", f"-Duser.home={folder}"),
            *(f"-Dlog4j.configurationFile={SOURCES / 'log4j2.properties'}", "-cp", f"{classes}:{jars}", "HiveServer"),
        ]
        super().__init__(command, jvm_environment() | (kdc.log_in("hive-user") if kdc else {}), folder)

    def sql(self, hive_site: Mapping[str, object], statement: str) -> list[list[str]]:
        """Runs it against the metastore that `hive_site` names. Values are text, as Hive's command line prints them."""
        rows = self.request(sql=statement, settings={**hive_site, **self._settings})
        return [row["line"].split("\t") for row in rows]
