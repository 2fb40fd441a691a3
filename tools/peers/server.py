"""A server process on loopback."""

import socket
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from xml.sax.saxutils import escape

from tools.peers.process import PeerProcess


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        probes = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [int(probe.getsockname()[1]) for probe in probes]


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def write_site_file(path: Path, properties: Mapping[str, object]) -> None:
    """Writes one of Hadoop's or Hive's *-site.xml files."""
    lines = (f"<property><name>{k}</name><value>{escape(str(v))}</value></property>\n" for k, v in properties.items())
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"<configuration>\n{''.join(lines)}</configuration>\n")


class Server(PeerProcess):
    """Returns once `is_ready`."""

    def __init__(
        self, command: Sequence[str | Path], environment: Mapping[str, str], folder: Path, is_ready: Callable[[], bool]
    ) -> None:
        super().__init__(command, environment, folder)
        deadline = time.monotonic() + 240
        with ExitStack() as unless_ready:
            unless_ready.callback(self.stop)
            while not is_ready():
                if not self.running or time.monotonic() > deadline:
                    raise RuntimeError(f"{type(self).__name__} did not start:\n{self.end_of_log()}")
                time.sleep(0.05)
            unless_ready.pop_all()
