"""Asks real Flink for the answers in tests/scripts.

    python -m tools.record_scripts [--again] [FILE...]

Without --again it runs only the scripts that have no answer yet.
"""

import re
import subprocess
from pathlib import Path

from tools import recording
from tools.environment import AGLET
from tools.peers.flink import Flink
from tools.script_files import FILES, read, show

TOKEN = re.compile(r"'[^']*'|`[^`]*`|--[^\n]*|/\*.*?\*/|.", re.DOTALL)
SETTING = re.compile(r"SET\s+'?([^'=\s]+)'?\s*=\s*'?([^']*)'?", re.IGNORECASE)
STATEMENT_SET = re.compile(r"(BEGIN STATEMENT SET|EXECUTE STATEMENT SET\s+BEGIN)\b", re.IGNORECASE)
WRITE = re.compile(r"INSERT|EXECUTE|DROP", re.IGNORECASE)


def split(script: str) -> list[str]:
    """Its statements without comments, a statement set being one."""
    statements = [""]
    for token in TOKEN.findall(script):
        if token.startswith("--") or (token.startswith("/*") and not token.startswith("/*+")):
            continue
        so_far = statements[-1].strip()
        if token == ";" and (not STATEMENT_SET.match(so_far) or re.search(r";\s*END$", so_far, re.IGNORECASE)):
            statements[-1:] = [re.sub("(?i)^BEGIN STATEMENT SET;", "EXECUTE STATEMENT SET BEGIN", so_far), ""]
        else:
            statements[-1] += token
    return statements[:-1]


def load(flink: Flink, statements: list[str]) -> None:
    """Only Flink's client knows SET, so each begins a new session, in which the definitions so far are made again."""
    settings: dict[str, str] = {}
    session: list[str] = []
    for statement in statements:
        if setting := SETTING.match(statement):
            flink.sql(*session, settings=settings)
            session = [it for it in session if not WRITE.match(it)]
            settings[setting[1]] = setting[2]
        else:
            session.append(statement)
    flink.sql(*session, settings=settings)


def read_result(statements: list[str]) -> list[str]:
    script = ";\n".join(it for it in statements if not WRITE.match(it))
    command = [str(AGLET), "--until-caught-up", "--format", "json", "-e", script]
    return show(subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, env={"TZ": "UTC"}).stdout)


def record_file(flink: Flink, path: Path, warehouse: Path, again: bool) -> None:
    script, answer = read(path)
    if again or not answer:
        statements = split(script.replace("${WAREHOUSE}", str(warehouse)))
        load(flink, statements[:-1])
        path.write_text(script + "".join(read_result(statements)))


if __name__ == "__main__":
    recording.main(__doc__, FILES, record_file)
