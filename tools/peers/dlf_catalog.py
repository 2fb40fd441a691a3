"""The state behind the DLF stand-in. Each public method is the operation of that name, on the request's fields."""

import copy
import re
import time
from typing import Any

Json = dict[str, Any]

_MAX_PAGE_SIZE = 1000
_MAX_BATCH_SIZE = 300
_ESCAPED = re.compile(r"""[\x00-\x1f"#%'*/:=?\\\x7f{[\]^]""")


class DlfError(Exception):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


def _batch(items: list[Any]) -> list[Any]:
    if not 0 < len(items) <= _MAX_BATCH_SIZE:
        raise DlfError("InvalidInput", f"a batch of {len(items)} partitions")
    return items


def _named_partitions(request: Json) -> list[list[str]]:
    return [each["Values"] for each in _batch(request["PartitionValueList"])]


def _lower_columns(columns: list[Json]) -> None:
    for column in columns:
        column["Name"] = column["Name"].lower()


def _stored(given: Json) -> Json:
    stored = {"CreateTime": int(time.time()), **copy.deepcopy(given)}
    stored.pop("Cascade", None)
    for name in stored.keys() & {"Name", "DatabaseName", "TableName"}:
        stored[name] = stored[name].lower()
        if not re.fullmatch(r"\w+", stored[name], re.ASCII):
            raise DlfError("InvalidObject", f"{stored[name]} is not a valid object name")
    _lower_columns(stored.get("PartitionKeys", []) + stored.get("Sd", {}).get("Cols", []))
    return stored


def _partition_error(values: list[str], code: str) -> Json:
    return {"PartitionValues": values, "ErrorDetail": {"Code": code, "Message": f"partition {values}"}}


class DlfCatalog:
    """Objects are kept as DLF's JSON, under names in lower case."""

    def __init__(self) -> None:
        self.databases: dict[str, Json] = {}
        self.tables: dict[tuple[str, str], Json] = {}
        self.partitions: dict[tuple[str, str], dict[tuple[str, ...], Json]] = {}
        self.page_size = _MAX_PAGE_SIZE  # A page may be shorter than was asked for.

    def _database(self, name: str) -> str:
        if name.lower() not in self.databases:
            raise DlfError("NoSuchObject", f"database {name} not found")
        return name.lower()

    def _table(self, request: Json) -> tuple[str, str]:
        key = self._database(request["DatabaseName"]), request["TableName"].lower()
        if key not in self.tables:
            raise DlfError("NoSuchObject", f"table {'.'.join(key)} not found")
        return key

    def _new_table(self, table: Json) -> tuple[str, str]:
        key = self._database(table["DatabaseName"]), table["TableName"]
        if key in self.tables:
            raise DlfError("AlreadyExists", f"table {'.'.join(key)} already exists")
        return key

    def _page(self, request: Json, field: str, items: list[Any]) -> Json:
        size = int(request.get("PageSize", 100))
        if not 0 < size <= _MAX_PAGE_SIZE:
            raise DlfError("InvalidInput", f"a page of {size}")
        start = int((request.get("NextPageToken") or "0").removeprefix("a+b/c= "))
        end = start + min(size, self.page_size)
        return {field: items[start:end], "NextPageToken": f"a+b/c= {end}" if end < len(items) else ""}

    def create_database(self, request: Json) -> Json:
        database = _stored(request["DatabaseInput"])
        if database["Name"] in self.databases:
            raise DlfError("AlreadyExists", f"database {database['Name']} already exists")
        self.databases[database["Name"]] = database
        return {}

    def get_database(self, request: Json) -> Json:
        return {"Database": self.databases[self._database(request["Name"])]}

    def list_databases(self, request: Json) -> Json:
        found = [value for name, value in self.databases.items() if re.fullmatch(request["NamePattern"], name)]
        return self._page(request, "Databases", found)

    def delete_database(self, request: Json) -> Json:
        name = self._database(request["Name"])
        # Whether DLF spares a database with tables unless told to cascade is unknown, so clients must not count on it.
        for key in [key for key in self.tables if key[0] == name]:
            del self.tables[key], self.partitions[key]
        del self.databases[name]
        return {}

    def create_table(self, request: Json) -> Json:
        table = _stored({**request["TableInput"], "DatabaseName": request["DatabaseName"]})
        key = self._new_table(table)
        self.tables[key], self.partitions[key] = table, {}
        return {}

    def get_table(self, request: Json) -> Json:
        read_only = {"TableId": "1", "TableVersion": {"VersionId": 1}, "UpdateTime": 1}
        return {"Table": self.tables[self._table(request)] | read_only}

    def list_table_names(self, request: Json) -> Json:
        database, pattern = self._database(request["DatabaseName"]), request["TableNamePattern"]
        names = [name for owner, name in self.tables if owner == database and re.fullmatch(pattern, name)]
        return self._page(request, "TableNames", names)

    def update_table(self, request: Json) -> Json:
        key, table = self._table(request), _stored(request["TableInput"])
        if table["TableName"] != key[1]:
            raise DlfError("InvalidOperation", "an update cannot rename a table")
        if table.get("PartitionKeys", []) != self.tables[key].get("PartitionKeys", []):
            raise DlfError("InvalidOperation", "partition keys can not be changed")
        self.tables[key] = table
        if request["TableInput"].get("Cascade"):
            for partition in self.partitions[key].values():
                partition["Sd"]["Cols"] = table["Sd"]["Cols"]
        return {}

    def rename_table(self, request: Json) -> Json:
        old, table = self._table(request), _stored(request["TableInput"])
        new = self._new_table(table)
        del self.tables[old]
        self.tables[new], self.partitions[new] = table, self.partitions.pop(old)
        for partition in self.partitions[new].values():
            partition["DatabaseName"], partition["TableName"] = new
        return {}

    def delete_table(self, request: Json) -> Json:
        key = self._table(request)
        del self.tables[key], self.partitions[key]
        return {}

    def batch_create_partitions(self, request: Json) -> Json:
        key, errors = self._table(request), []
        for given in _batch(request["PartitionInputs"]):
            values = given["Values"]
            if len(values) != len(self.tables[key]["PartitionKeys"]):
                errors.append(_partition_error(values, "InvalidPartition"))
            elif tuple(values) not in self.partitions[key]:
                self.partitions[key][tuple(values)] = _stored(given)
            elif not request.get("IfNotExists"):
                errors.append(_partition_error(values, "AlreadyExists"))
        return {"PartitionErrors": errors}

    def batch_update_partitions(self, request: Json) -> Json:
        partitions, errors = self.partitions[self._table(request)], []
        for given in _batch(request["PartitionInputs"]):
            if tuple(given["Values"]) in partitions:
                partitions[tuple(given["Values"])] = _stored(given)
            else:
                errors.append(_partition_error(given["Values"], "NoSuchObject"))
        return {"PartitionErrors": errors}

    def batch_get_partitions(self, request: Json) -> Json:
        partitions, wanted = self.partitions[self._table(request)], _named_partitions(request)
        return {
            "Partitions": [partitions[tuple(values)] for values in wanted if tuple(values) in partitions],
            "PartitionErrors": [_partition_error(v, "NoSuchObject") for v in wanted if tuple(v) not in partitions],
        }

    def batch_delete_partitions(self, request: Json) -> Json:
        partitions = self.partitions[self._table(request)]
        missing = [v for v in _named_partitions(request) if not partitions.pop(tuple(v), None)]
        errors = [] if request.get("IfExists") else [_partition_error(values, "NoSuchObject") for values in missing]
        return {"PartitionErrors": errors}

    def list_partition_names(self, request: Json) -> Json:
        key = self._table(request)
        columns = [column["Name"] for column in self.tables[key]["PartitionKeys"]]

        def name(values: tuple[str, ...]) -> str:
            escaped = [_ESCAPED.sub(lambda match: f"%{ord(match[0]):02X}", value) for value in values]
            return "/".join(f"{column}={value}" for column, value in zip(columns, escaped, strict=True))

        return self._page(request, "PartitionNames", [name(values) for values in self.partitions[key]])
