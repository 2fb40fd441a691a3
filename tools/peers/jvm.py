"""What Spark and Flink share: a JDK, confinement to loopback, and a JVM that answers requests over a pipe."""

import json
import os
import select
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tools.peers.install import SOURCES, conda_package, installed, run
from tools.peers.process import PeerProcess

Row = dict[str, Any]

# Hudi sizes objects with a library that attaches to its own JVM, and is slow to give up if it may not.
JVM_FLAGS = ["-Djava.net.preferIPv4Stack=true", "-Djdk.attach.allowAttachSelf", "-Duser.timezone=UTC"]
# For tests, whose tiny tables make loading and compiling classes nearly all of the work.
QUICK_START_FLAGS = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xverify:none", "-XX:-UsePerfData"]


class PeerError(Exception):
    """A peer refused a request, died or did not answer in time."""

    @property
    def cause(self) -> str:
        """The first line of the innermost exception."""
        return str(self).split("\nin {")[0].rsplit("Caused by: ", 1)[-1].splitlines()[0]


def java_home() -> Path:
    return conda_package("jdk11", "openjdk=11") / "lib" / "jvm"


def loopback_shims() -> Path:
    """A class path entry that also holds loopback.so; together they keep Hudi's timeline server on 127.0.0.1."""
    library, java_class = SOURCES / "loopback.c", SOURCES / "NetworkUtils.java"

    def install(folder: Path) -> None:
        folder.mkdir()
        run("gcc", "-shared", "-fPIC", "-o", folder / "loopback.so", library)
        run(java_home() / "bin" / "javac", "-d", folder, java_class)

    return installed("loopback", install, library.read_text() + java_class.read_text())


def jvm_environment() -> dict[str, str]:
    return {
        **os.environ,
        "JAVA_HOME": str(java_home()),
        "LD_PRELOAD": str(loopback_shims() / "loopback.so"),
        "AWS_EC2_METADATA_DISABLED": "true",
    }


class RequestServer(PeerProcess):
    """A child process that answers each line of JSON with one: {"rows": [...]} or {"error": "..."}."""

    def __init__(self, command: Sequence[str | Path], environment: Mapping[str, str], folder: Path) -> None:
        self.timeout_s = 180.0
        super().__init__(command, environment, folder, piped=True)

    def request(self, **request: object) -> list[Row]:
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        print(json.dumps(request, default=str), file=requests, flush=True)
        line = replies.readline() if select.select([replies], [], [], self.timeout_s)[0] else ""
        if not line:
            self.stop()
            raise PeerError(f"no answer to {request}:\n{self.end_of_log()}")
        reply = json.loads(line)
        if "error" in reply:
            raise PeerError(f"{reply['error']}\nin {request}\nThe log is {self.log}")
        rows: list[Row] = reply["rows"]
        return rows
