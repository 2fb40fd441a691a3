"""Small parsers for what Hudi keeps on disk. They share nothing with Aglet's own, so they can judge it."""

import io
import itertools
import json
import re
import struct
from typing import NamedTuple

DELETE_BLOCK, AVRO_BLOCK = 1, 3
INSTANT_KEY, SCHEMA_KEY = 0, 2
INSTANT_FILE = re.compile(r"(\d{17})(?:_\d{17})?(?:\.(?!inflight)([a-z]+))?(?:\.(requested|inflight))?")
STATES = ["requested", "inflight", "completed"]


def varint(stream):
    value = shift = 0
    while (byte := stream.read(1)[0]) & 0x80:
        value, shift = value | (byte & 0x7F) << shift, shift + 7
    return value | byte << shift


def zigzag(stream):
    value = varint(stream)
    return (value >> 1) ^ -(value & 1)


def unpack(layout, stream):
    return struct.unpack(layout, stream.read(struct.calcsize(layout)))[0]


def avro_items(stream, read_item):
    items = []
    while count := zigzag(stream):
        items += [read_item() for _ in range(count)]
    return items


def avro_datum(stream, schema):
    """Of a schema that refers to no type by name."""
    if isinstance(schema, list):
        return avro_datum(stream, schema[zigzag(stream)])
    return {
        "null": lambda: None,
        "boolean": lambda: unpack("?", stream),
        "int": lambda: zigzag(stream),
        "long": lambda: zigzag(stream),
        "double": lambda: unpack("<d", stream),
        "bytes": lambda: stream.read(zigzag(stream)),
        "string": lambda: stream.read(zigzag(stream)).decode(),
        "fixed": lambda: stream.read(schema["size"]),
        "array": lambda: avro_items(stream, lambda: avro_datum(stream, schema["items"])),
        "map": lambda: dict(
            avro_items(stream, lambda: (avro_datum(stream, "string"), avro_datum(stream, schema["values"])))
        ),
        "record": lambda: {field["name"]: avro_datum(stream, field["type"]) for field in schema["fields"]},
    }[schema["type"] if isinstance(schema, dict) else schema]()


def read_metadata(path):
    """A timeline file: JSON, or an Avro container of one record."""
    stream = io.BytesIO(path.read_bytes())
    if stream.read(4) != b"Obj\x01":
        return json.loads(stream.getvalue())
    header = avro_datum(stream, {"type": "map", "values": "bytes"})
    stream.read(16)
    assert zigzag(stream) == 1
    zigzag(stream)
    return avro_datum(stream, json.loads(header["avro.schema"]))


def write_avro(path, record):
    """An Avro container of one record of strings, lists and dicts, under a schema made to fit it."""
    names = itertools.count()

    def number(value):
        return varint_bytes(value * 2)

    def varint_bytes(value):
        return bytes([value]) if value < 128 else bytes([value & 0x7F | 0x80]) + varint_bytes(value >> 7)

    def schema(value):
        if isinstance(value, dict):
            fields = [{"name": name, "type": schema(item)} for name, item in value.items()]
            return {"type": "record", "name": f"r{next(names)}", "fields": fields}
        return {"type": "array", "items": schema(value[0])} if isinstance(value, list) else "string"

    def datum(value):
        if isinstance(value, dict):
            return b"".join(map(datum, value.values()))
        if isinstance(value, list):
            return number(len(value)) + b"".join(map(datum, value)) + number(0)
        return number(len(value.encode())) + value.encode()

    header = number(1) + datum("avro.schema") + datum(json.dumps(schema(record))) + number(0)
    body, sync = datum(record), bytes(16)
    path.write_bytes(b"Obj\x01" + header + sync + number(1) + number(len(body)) + body + sync)


def read_properties(path):
    lines = [line for line in path.read_text().splitlines() if not line.startswith("#")]
    return dict(line.replace("\\", "").split("=", 1) for line in lines)


class Instant(NamedTuple):
    time: str
    action: str  # in its highest state, so a finished compaction is a "commit"
    state: str
    path: object

    @property
    def stats(self):
        return [stat for stats in read_metadata(self.path)["partitionToWriteStats"].values() for stat in stats]


def read_timeline(table):
    """The active instants, oldest first."""
    folder = table / ".hoodie" / "timeline"
    found = []
    for path in (folder if folder.exists() else folder.parent).glob("2*"):
        if name := INSTANT_FILE.fullmatch(path.name):
            found.append(Instant(name[1], name[2] or "commit", name[3] or "completed", path))
    found.sort(key=lambda instant: (instant.time, STATES.index(instant.state)))
    return list({(instant.time, instant.action == "savepoint"): instant for instant in found}.values())


def read_positions(table):
    """Those in Aglet's latest commit record, by name."""
    return json.loads(max((table / ".hoodie/.aux/aglet").glob("[0-9]*")).read_text())["positions"]


class Block(NamedTuple):
    type: int
    header: dict
    content: bytes
    end: int

    @property
    def rows(self):
        stream = io.BytesIO(self.content[4:])
        schema = json.loads(self.header[SCHEMA_KEY])
        datums = [stream.read(unpack(">i", stream)) for _ in range(unpack(">i", stream))]
        assert not stream.read()
        return [avro_datum(io.BytesIO(datum), schema) for datum in datums]


def read_block_entries(stream):
    return {unpack(">i", stream): stream.read(unpack(">i", stream)).decode() for _ in range(unpack(">i", stream))}


def read_log(path):
    """Fails at anything for which Hudi's readers would skip a block."""
    stream = io.BytesIO(path.read_bytes())
    blocks = []
    while magic := stream.read(6):
        assert magic == b"#HUDI#"
        length, start = unpack(">q", stream), stream.tell()
        assert unpack(">i", stream) == 1
        block_type = unpack(">i", stream)
        header = read_block_entries(stream)
        content = stream.read(unpack(">q", stream))
        assert not read_block_entries(stream)  # Hudi 1.x fails on any entry in the footer.
        assert (unpack(">q", stream), stream.tell()) == (length + 6, start + length)
        blocks.append(Block(block_type, header, content, stream.tell()))
    return blocks


def thrift_value(stream, kind):
    """In the compact protocol. A struct is a dict by field number."""
    if kind <= 3:
        return kind == 1 if kind < 3 else stream.read(1)
    if kind <= 6:
        return zigzag(stream)
    if kind <= 8:
        return stream.read(8 if kind == 7 else varint(stream))
    if kind <= 10:
        count, item_kind = divmod(stream.read(1)[0], 16)
        return [thrift_value(stream, item_kind) for _ in range(varint(stream) if count == 15 else count)]
    fields, number = {}, 0
    while head := stream.read(1)[0]:
        number = number + (head >> 4) if head >> 4 else zigzag(stream)
        fields[number] = thrift_value(stream, head & 15)
    return fields


class Footer:
    """Of a Parquet file whose columns are not nested."""

    def __init__(self, path):
        data = path.read_bytes()
        assert data[:4] == data[-4:] == b"PAR1"
        fields = thrift_value(io.BytesIO(data[-8 - int.from_bytes(data[-8:-4], "little") : -8]), 12)
        self.columns = {element[4].decode(): element for element in fields[2][1:]}
        self.row_count = fields[3]
        self.keys = {pair[1].decode(): pair[2].decode() for pair in fields[5]}
        self.chunks = [{chunk[3][3][0].decode(): chunk[3] for chunk in group[1]} for group in fields[4]]
        # The columns whose pages have their places and bounds in the page index.
        self.indexed = {chunk[3][3][0].decode() for group in fields[4] for chunk in group[1] if {4, 6} <= chunk.keys()}

    def range(self, column):
        """The least and greatest value, as bytes."""
        statistics = [chunks[column][12] for chunks in self.chunks]
        return min(values[6] for values in statistics), max(values[5] for values in statistics)

    def pages(self, column):
        """The offsets of the column's bytes in the first row group."""
        chunk = self.chunks[0][column]
        start = chunk.get(11) or chunk[9]
        return range(start, start + chunk[7])
