"""The command line that the recorders of Flink's answers share."""

import argparse
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from tools.peers.flink import Flink


def main(usage: str | None, files: Sequence[Path], record: Callable[[Flink, Path, Path, bool], None]) -> None:
    """Calls `record` with the one Flink, each file, an empty folder, and whether to renew the answers it has."""
    parser = argparse.ArgumentParser(description=usage, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--again", action="store_true")
    parser.add_argument("files", nargs="*", type=Path, default=files)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, Flink(Path(scratch)) as flink:
        for path in arguments.files:
            record(flink, path, Path(tempfile.mkdtemp(dir=scratch)), arguments.again)
