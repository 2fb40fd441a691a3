"""Pipeline files, and a judge of the tables that they write."""

import json

from tools.peers.mysql import PASSWORD, USER


def pipeline_text(aglet, database, source=None, sink=None, pipeline=None, **lists):
    """Mirrors the whole database, unless the arguments say otherwise. `lists` are route and transform."""
    address = {"hostname": "127.0.0.1", "port": database.server.port, "username": USER, "password": PASSWORD}
    sections = {
        "source": {"type": "mysql", **address, "tables": rf"{database.name}.\.*", **(source or {})},
        "sink": {"type": "hudi", "path": aglet.warehouse, **(sink or {})},
        "pipeline": {"execution.checkpointing.interval": "100ms", **(pipeline or {})},
    }

    def lines(mapping):
        return [f"{key}: {json.dumps(value, default=str)}\n" for key, value in mapping.items()]

    text = "".join(f"{name}:\n  " + "  ".join(lines(mapping)) for name, mapping in sections.items())
    for name, rules in lists.items():
        text += f"{name}:\n" + "".join("  - " + "    ".join(lines(rule)) for rule in rules)
    return text


class Pipeline:
    def __init__(self, aglet, database, **sections):
        self._aglet = aglet
        self._database = database
        self.file = aglet.warehouse.parent / "pipeline.yaml"
        self.edit(**sections)

    def edit(self, **sections):
        self.file.write_text(pipeline_text(self._aglet, self._database, **sections))

    def start(self, *flags):
        return self._aglet.start("pipeline", self.file, *flags)

    def catch_up(self, *flags, **how):
        return self._aglet.run("pipeline", self.file, "--until-caught-up", *flags, **how)

    def error(self, *flags):
        process = self.catch_up(*flags, check=False)
        assert process.returncode == 1, process.stderr
        return process.stderr

    def query(self, script, check=True):
        """The warehouse is the catalog `lake`."""
        catalog = "CREATE CATALOG lake WITH ('type' = 'hudi', 'catalog.path' = '${WAREHOUSE}');"
        return self._aglet.query(catalog + script, check=check)

    def rows(self, table, database=None, check=True):
        """As dicts, in the order of their first column."""
        rows = self.query(f"SELECT * FROM lake.`{database or self._database.name}`.`{table}`;", check)
        return sorted(rows, key=lambda row: next(iter(row.values())))

    def differing(self, *tables):
        """Those of the tables that are not equal to MySQL in the columns that MySQL has."""
        expected = {table: mysql_rows(self._database, table) for table in tables}
        script = "".join(f"SELECT '{t}' AS `@`, * FROM lake.{self._database.name}.`{t}`;" for t in tables)
        found = {table: [] for table in tables}
        for row in self.query(script, check=False):
            found[row.pop("@")].append(row)
        return [table for table in tables if not same_rows(found[table], expected[table])]


def mysql_rows(database, table):
    with database.connect() as connection, connection.cursor() as cursor:
        cursor.execute(f"SELECT * FROM `{table}`")
        return [dict(zip([column[0] for column in cursor.description], row, strict=True)) for row in cursor]


def same_rows(found, expected):
    """Compares the columns of `expected`, as text. One that a found row lacks is NULL, as in Spark's JSON."""
    names = list(expected[0]) if expected else []

    def plain(rows):
        return sorted([str(row.get(name)) for name in names] for row in rows)

    return plain(found) == plain(expected)
