"""Calls Aglet's metastore interface, src/catalog/metastore/metastore.h, with its structs as dicts."""

import functools
import json
import os
import select
import subprocess
import uuid

from tools.environment import ROOT

PARQUET = "org.apache.hadoop.hive.ql.io.parquet"


@functools.cache
def _program():
    subprocess.run([ROOT / "dev", "build", "metastore_driver"], check=True)
    return ROOT / "build" / "metastore_driver"


class Failure(Exception):
    def __init__(self, kind, message):
        super().__init__(f"{kind}: {message}")


class Driver:
    """driver.FindTable("d", "t") returns the method's value, or raises a Failure like "Key error: ..."."""

    def __init__(self, environment):
        environment = {**os.environ, "ALIBABA_CLOUD_ECS_METADATA_DISABLED": "true", **environment}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        self._process = subprocess.Popen([_program()], env=environment, encoding="utf-8", **pipes)

    def __getattr__(self, name):
        def call(*arguments):
            print(json.dumps({"call": name, "arguments": arguments}, default=str), file=self._process.stdin, flush=True)
            assert select.select([self._process.stdout], [], [], 90)[0], f"{name} hangs"
            answer = json.loads(self._process.stdout.readline())
            if "value" not in answer:
                raise Failure(**answer)
            return answer["value"]

        return call

    def close(self):
        """Returns its standard error."""
        self._process.kill()
        return "" if self._process.stderr.closed else self._process.communicate()[1]


def new_database(store):
    name = f"d{uuid.uuid4().hex[:8]}"
    store.CreateDatabase({"name": name})
    return name


def column(name, kind="string", comment=""):
    return {"name": name, "type": kind, "comment": comment}


def table(database, name="t", keys=("day",), **fields):
    storage = {
        "columns": [column("id", "int", "the key"), column("prices", "array<decimal(10,2)>")],
        "input_format": f"{PARQUET}.MapredParquetInputFormat",
        "output_format": f"{PARQUET}.MapredParquetOutputFormat",
        "serde": f"{PARQUET}.serde.ParquetHiveSerDe",
        "serde_parameters": {"serialization.format": "1"},
    }
    return {
        "database": database,
        "name": name,
        "type": "EXTERNAL_TABLE",
        "storage": storage,
        "partition_keys": [column(key) for key in keys],
        "parameters": {"EXTERNAL": "TRUE", "note": 'naïve "表"\n'},
        **fields,
    }


def partitions(stored_table, values):
    return [{"values": each, "storage": {**stored_table["storage"], "location": ""}} for each in values]
