"""Replays the scripts in tests/scripts against the rows that real Flink left."""

import pytest

from tools.script_files import FILES, read, show


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_script_leaves_flinks_rows(aglet, path):
    script, answer = read(path)
    assert answer, "run tools.record_scripts"
    assert show(aglet.sql(script, "--format", "json").stdout) == answer
