"""Real Spark 3.5 with one release of Hudi, in local mode."""

import json
import sys
from collections.abc import Mapping
from pathlib import Path

from tools.peers.install import SOURCES, maven_jars, python_packages
from tools.peers.jvm import JVM_FLAGS, QUICK_START_FLAGS, RequestServer, Row, jvm_environment, loopback_shims
from tools.peers.s3 import s3a_jars

Options = Mapping[str, object]


def hudi_bundle(version: str) -> Path:
    return maven_jars(f"spark-hudi-{version}", [f"org.apache.hudi:hudi-spark3.5-bundle_2.12:{version}"])


def spark_class_path(hudi_version: str) -> str:
    return f"{loopback_shims()}:{hudi_bundle(hudi_version)}/*:{s3a_jars()}/*"


def spark_environment() -> dict[str, str]:
    packages = python_packages("pyspark", "pyspark==3.5.7")
    return jvm_environment() | {
        "PYTHONPATH": str(packages),
        "PYSPARK_PYTHON": sys.executable,
        "SPARK_HOME": str(packages / "pyspark"),
        "SPARK_CONF_DIR": str(SOURCES),  # For log4j2.properties.
        "SPARK_LOCAL_IP": "127.0.0.1",
    }


class Spark(RequestServer):
    """One JVM, started in the background, with its scratch files in `folder`.

    Rows come back as Spark's to_json writes them: dates and timestamps (six fractional digits) as text, binary as
    base64. Decimals arrive as floats, so cast them to strings where digits matter.
    """

    def __init__(
        self,
        hudi_version: str,
        folder: Path,
        *,
        full_speed: bool = False,
        settings: Mapping[str, str] | None = None,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        own = {
            "spark.driver.host": "127.0.0.1",
            "spark.driver.extraClassPath": spark_class_path(hudi_version),
            "spark.driver.extraJavaOptions": " ".join(JVM_FLAGS),
            "spark.local.dir": str(folder),
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.sql.session.timeZone": "UTC",
            "spark.sql.catalogImplementation": "in-memory",
            "spark.hadoop.fs.oss.impl": "org.apache.hadoop.fs.s3a.S3AFileSystem",
            "spark.hadoop.fs.s3.impl": "org.apache.hadoop.fs.s3a.S3AFileSystem",
            "spark.serializer": "org.apache.spark.serializer.KryoSerializer",
            "spark.kryo.registrator": "org.apache.spark.HoodieSparkKryoRegistrar",
            "spark.sql.extensions": "org.apache.spark.sql.hudi.HoodieSparkSessionExtension",
            "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.hudi.catalog.HoodieCatalog",
        }
        if full_speed:
            own |= {"spark.master": "local[*]", "spark.driver.memory": "8g", "spark.sql.shuffle.partitions": "2"}
        else:
            own |= {"spark.master": "local[1]", "spark.driver.memory": "2g", "spark.sql.shuffle.partitions": "1"}
            own["spark.driver.extraJavaOptions"] += " " + " ".join(QUICK_START_FLAGS)
        command = [sys.executable, "-P", str(SOURCES / "spark_server.py"), json.dumps({**own, **(settings or {})})]
        super().__init__(command, environment or spark_environment(), folder)

    def sql(self, statement: str) -> list[Row]:
        return self.request(sql=statement)

    def by_name(self, hive_site: Options, statement: str, settings: Options | None = None) -> list[Row]:
        """Runs it against the metastore that `hive_site` names, under more of Spark's `settings`.

        Going from one metastore to another, or to none, starts a new session in the same JVM.
        """
        session = {f"spark.hadoop.{key}": value for key, value in hive_site.items()}
        session |= {"spark.sql.catalogImplementation": "hive", **(settings or {})}
        return self.request(sql=statement, session=session)

    def read(self, path: Path | str, *columns: str, options: Options | None = None) -> list[Row]:
        """Reads a table by path. `columns` are SQL expressions; the default is all but Hudi's meta columns."""
        return self.request(read=path, columns=columns, options=options or {})

    def write(self, path: Path, query: str, options: Options) -> None:
        """Writes the rows of `query` through the DataFrame writer, in append mode."""
        self.request(write=path, sql=query, options=options)
