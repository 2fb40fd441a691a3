"""What metastore.h promises, held against each real Hive Metastore and the stand-in for DLF."""

import os
import re
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support.metastore_driver import Failure, column, new_database, partitions, table
from tests.support.tap import Tap
from tools.peers.dlf import HANG_UP
from tools.peers.metastore import HIVE_4, VERSIONS, hive_types

DLF = "dlf"
_DLF_ACTIONS = {
    "create_database": "CreateDatabase",
    "drop_database": "DeleteDatabase",
    "create_table": "CreateTable",
    "alter_table": "RenameTable",
    "drop_table": "DeleteTable",
    "add_partitions": "BatchCreatePartitions",
    "drop_partitions": "BatchDeletePartitions",
}


@pytest.fixture(params=[DLF, *VERSIONS])
def service(request, driver, tmp_path):
    """`store` reaches `server`, which carries out the call given to `lose_answer` but does not answer it."""
    env = {"HADOOP_USER_NAME": "loader"}
    if request.param == DLF:
        dlf = request.getfixturevalue("dlf")
        dlf.catalog.page_size = 2
        store = driver(dlf.hive_site() | {"hive.metastore.warehouse.dir": f"file:{tmp_path}/"}, env=env)

        def lose_answer(call):
            dlf.fail(HANG_UP, _DLF_ACTIONS[call], landed=True)

        yield SimpleNamespace(kind=DLF, store=store, server=dlf, lose_answer=lose_answer)
        return
    metastores = request.getfixturevalue("metastores")
    for version in VERSIONS:
        metastores.start(version)
    server = metastores(request.param)
    with Tap(server.port) as tap:

        def lose_answer(call):
            assert tap.lose_answer_to is None
            tap.lose_answer_to = call.encode()

        store = driver({"hive.metastore.uris": tap.uri}, env=env)
        yield SimpleNamespace(kind=request.param, store=store, server=server, lose_answer=lose_answer)
        assert tap.lose_answer_to is None


def fails(kind, call, *arguments):
    with pytest.raises(Failure, match=f"^{kind}"):
        call(*arguments)


def folder_of(stored_table):
    return Path(re.sub("^file:/+", "/", stored_table["storage"]["location"]))


def test_databases(service):
    store = service.store
    first, second, third = sorted(new_database(store) for _ in range(3))
    assert [name for name in store.ListDatabases() if name in (first, second, third)] == [first, second, third]
    store.CreateDatabase({"name": "Described", "description": "für 表", "parameters": {"a": "b"}})
    found = store.FindDatabase("DESCRIBED")
    assert found.pop("location").endswith("/described.db")
    assert found == {"name": "described", "description": "für 表", "parameters": {"a": "b"}}
    fails("Already exists", store.CreateDatabase, {"name": "described"})
    fails("Invalid", store.CreateDatabase, {"name": "é"})

    assert store.ListTables("described") == []
    store.CreateTable(table("described"))
    fails("Invalid", store.DropDatabase, "described", False, False)
    store.DropDatabase("Described", True, False)
    assert store.FindDatabase("described") is None
    assert store.FindTable("described", "t") is None
    fails("Key error", store.DropDatabase, "described", True, False)
    fails("Key error", store.ListTables, "described")
    fails("Key error", store.CreateTable, table("described"))


def test_tables(service):
    store = service.store
    database = new_database(store)
    wanted = table(database, "Orders", keys=["Day"])
    stored = store.CreateTable(wanted)
    assert stored == store.FindTable(database.upper(), "ORDERS")
    assert (stored["name"], stored["type"], stored["owner"]) == ("orders", "EXTERNAL_TABLE", "loader")
    assert stored["storage"] == wanted["storage"] | {"location": store.FindDatabase(database)["location"] + "/orders"}
    assert stored["partition_keys"] == [column("day")]
    assert stored["parameters"].items() >= wanted["parameters"].items()
    fails("Already exists", store.CreateTable, wanted)
    for name in ("b", "a"):
        store.CreateTable(table(database, name))
    assert store.ListTables(database) == ["a", "b", "orders"]

    fails("Already exists", store.AlterTable, "orders", stored | {"name": "a"}, False)
    store.AlterTable("orders", stored | {"name": "Sales"}, False)
    assert store.FindTable(database, "sales")["storage"] == stored["storage"]
    assert store.FindTable(database, "orders") is None
    fails("Key error", store.AlterTable, "orders", stored, False)
    fails("Key error", store.DropTable, database, "orders", False)
    fails("Key error", store.ListPartitions, stored)
    fails("Key error", store.AddPartitions, stored, partitions(stored, [["1"]]))
    store.DropTable(database, "SALES", True)
    assert store.ListTables(database) == ["a", "b"]
    assert folder_of(stored).exists() == (service.kind != DLF)


def test_a_managed_table(service):
    store = service.store
    database = new_database(store)
    for name, delete_data in (("kept", False), ("deleted", True)):
        stored = store.CreateTable(table(database, name, keys=[], type="MANAGED_TABLE", parameters={}))
        translated = service.kind == HIVE_4
        assert stored["type"] == ("EXTERNAL_TABLE" if translated else "MANAGED_TABLE")
        assert ("TRANSLATED_TO_EXTERNAL" in stored["parameters"]) == translated
        os.makedirs(folder_of(stored), exist_ok=True)
        (folder_of(stored) / "file").write_text("rows")
        store.AlterTable(name, stored | {"parameters": stored["parameters"] | {"a": "b"}}, False)
        assert not store.FindTable(database, name)["parameters"].keys() & {"totalSize", "DO_NOT_UPDATE_STATS"}
        store.DropTable(database, name, delete_data)
        assert folder_of(stored).exists() == (not delete_data or service.kind == DLF)


def test_partitions(service):
    store = service.store
    stored = store.CreateTable(table(new_database(store), keys=["day", "at"]))
    assert store.ListPartitions(stored) == []
    values = [["2024-01-01", "10:30"], ["a/b=c", "100%25"], ["a b+", "\"#'*?\\{}[]^"], ["Upper", "é"]]
    store.AddPartitions(stored, partitions(stored, values + values[:1]))
    assert store.ListPartitions(stored) == sorted(values)
    found = store.FindPartitions(stored, [*values, ["no", "such"]])
    assert sorted(each["values"] for each in found) == sorted(values)
    (first,) = store.FindPartitions(stored, values[:1])
    assert first["storage"]["location"] == stored["storage"]["location"] + "/day=2024-01-01/at=10%3A30"

    first["storage"]["location"] = moved = stored["storage"]["location"] + "/moved"
    store.AlterPartitions(stored, [first])
    store.AddPartitions(stored, partitions(stored, values))
    for name, cascade, count in (("late", False, 2), ("Later", True, 4)):
        stored["storage"]["columns"].append(column(name))
        store.AlterTable("t", stored, cascade)
        (first,) = store.FindPartitions(stored, values[:1])
        assert (len(first["storage"]["columns"]), first["storage"]["location"]) == (count, moved)

    fails("Invalid", store.AddPartitions, stored, partitions(stored, [["short"]]))
    store.DropPartitions(stored, [*values[1:], ["no", "such"]])
    assert store.ListPartitions(stored) == values[:1]
    if service.kind != DLF:
        assert (folder_of(stored) / "day=a%2Fb%3Dc").exists()


def test_more_partitions_than_one_batch(service):
    store = service.store
    stored = store.CreateTable(table(new_database(store)))
    values = [[f"{number:03}"] for number in range(301)]
    store.AddPartitions(stored, partitions(stored, values[-3:] if service.kind != DLF else values))
    present = store.ListPartitions(stored)
    assert present == values[-len(present) :] and len(present) in (3, 301)
    assert sorted(each["values"] for each in store.FindPartitions(stored, values)) == present
    store.DropPartitions(stored, values)
    assert store.ListPartitions(stored) == []


def test_altering_keeps_what_we_do_not_know(service):
    store = service.store
    database = new_database(store)
    stored = store.CreateTable(table(database))
    if service.kind == DLF:

        def look():
            found = service.server.catalog.tables[database, "t"]
            return found["Retention"], found["Sd"]["BucketCols"], found["Sd"]["Cols"][0]["Parameters"]

        raw = service.server.catalog.tables[database, "t"]
        raw["Retention"], raw["Sd"]["BucketCols"], raw["Sd"]["Cols"][0]["Parameters"] = 7, ["id"], {"a": "b"}
    else:

        def look():
            found = service.server.table(database, "t")
            return found.retention, found.sd.bucketCols, found.sd.sortCols, found.sd.serdeInfo.name, found.createTime

        raw = service.server.table(database, "t")
        assert [(each.name, each.type, each.comment) for each in raw.sd.cols][0] == ("id", "int", "the key")
        raw.retention, raw.sd.bucketCols, raw.sd.serdeInfo.name = 7, ["id"], "named"
        raw.sd.sortCols = [hive_types().Order("id", 1)]
        with service.server.client() as client:
            client.alter_table(database, "t", raw)
    before = look()
    assert before[:2] == (7, ["id"])
    store.AlterTable("t", store.FindTable(database, "t") | {"parameters": stored["parameters"] | {"a": "b"}}, False)
    assert store.FindTable(database, "t")["parameters"]["a"] == "b"
    assert look() == before


def test_a_call_that_landed_but_got_no_answer_succeeds(service):
    store = service.store
    database = new_database(store) + "x"

    def unanswered(name, call, *arguments):
        service.lose_answer(name)
        return call(*arguments)

    unanswered("create_database", store.CreateDatabase, {"name": database})
    stored = unanswered("create_table", store.CreateTable, table(database))
    fails("Already exists", unanswered, "create_table", store.CreateTable, table(database, parameters={"not": "ours"}))
    unanswered("add_partitions", store.AddPartitions, stored, partitions(stored, [["1"], ["2"]]))
    unanswered("drop_partitions", store.DropPartitions, stored, [["1"]])
    unanswered("alter_table", store.AlterTable, "t", stored | {"name": "u"}, False)
    assert store.ListPartitions(store.FindTable(database, "u")) == [["2"]]
    unanswered("drop_table", store.DropTable, database, "u", False)
    unanswered("drop_database", store.DropDatabase, database, False, False)
    assert store.FindDatabase(database) is None
