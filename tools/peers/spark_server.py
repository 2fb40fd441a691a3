"""The PySpark program behind spark.Spark. Its argument is Spark's settings, as JSON."""

import importlib
import json
import os
import sys
from typing import Any

from pyspark.sql import SparkSession, functions

JSON_OPTIONS = {
    "ignoreNullFields": "false",
    "timestampFormat": "yyyy-MM-dd HH:mm:ss.SSSSSS",
    "timestampNTZFormat": "yyyy-MM-dd HH:mm:ss.SSSSSS",
}


def answer(spark: Any, request: dict[str, Any]) -> list[Any]:
    if "aglet" in request:
        function = getattr(importlib.import_module("aglet.spark"), request["aglet"])
        value = function(spark, *request["arguments"], **request["keywords"])
        return [{"value": value if isinstance(value, bool) else value.progress.rows_committed}]
    if "jdbc" in request:
        spark.read.format("jdbc").options(**request["jdbc"]).load().createOrReplaceTempView("source")
    if "write" in request:
        spark.sql(request["sql"]).write.format("hudi").options(**request["options"]).save(
            request["write"], mode="append"
        )
        return []
    if "read" in request:
        table = spark.read.format("hudi").options(**request["options"]).load(request["read"])
        data_columns = [f"`{name}`" for name in table.columns if not name.startswith("_hoodie_")]
        frame = table.selectExpr(*(request["columns"] or data_columns))
    else:
        frame = spark.sql(request["sql"])
    if not frame.columns:
        return []
    return [
        json.loads(row[0]) for row in frame.select(functions.to_json(functions.struct("*"), JSON_OPTIONS)).collect()
    ]


def summary(error: Exception) -> str:
    """The exception and its causes, each with its top few stack frames."""
    kept, depth = [], 0
    for line in str(error).splitlines():
        depth = depth + 1 if line.startswith("\t") else 0
        if depth <= 4:
            kept.append(line[:1000])
    return "\n".join(kept)


def start_session(settings: dict[str, str]) -> Any:
    return SparkSession.Builder().config(map=settings).getOrCreate()


def end_session(spark: Any) -> None:
    jvm = spark._jvm
    spark.stop()
    # Hive keeps a client for each thread, and Hudi finds the metastore in the settings of a cached file system.
    jvm.org.apache.hadoop.fs.FileSystem.closeAll()
    jvm.org.apache.hadoop.hive.ql.metadata.Hive.closeCurrent()


def main() -> None:
    # The JVM inherits standard output and prints to it.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    common = json.loads(sys.argv[1])
    spark = start_session(common)
    current: dict[str, str] = {}
    for line in sys.stdin:
        reply: dict[str, object]
        try:
            request = json.loads(line)
            if (wanted := request.get("session", {})) != current:
                end_session(spark)
                spark, current = start_session(common | wanted), wanted
            reply = {"rows": answer(spark, request)}
        except Exception as error:
            reply = {"error": summary(error)}
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    main()
