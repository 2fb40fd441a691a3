"""Asks real Flink for the answers in tests/formats.

    python -m tools.record_formats [--again] [FILE...]

Without --again it asks only about the files in which some message has no answer yet.
"""

from pathlib import Path

from tools import format_files, recording
from tools.peers.flink import Flink


def record_file(flink: Flink, path: Path, folder: Path, again: bool) -> None:
    tables = format_files.read(path)
    if not again and all("flink" in case.answers for table in tables for case in table.cases):
        return
    definitions, queries = format_files.prepare(tables, folder)
    changes = flink.changes(*definitions, " UNION ALL ".join(queries))
    answers = format_files.answers((kind, row["name"], row["cells"]) for kind, row in changes)
    for number, table in enumerate(tables):
        for index, case in enumerate(table.cases):
            case.answers["flink"] = answers[f"{number}-{index}"]
    format_files.write(path, tables)


if __name__ == "__main__":
    recording.main(__doc__, format_files.FILES, record_file)
