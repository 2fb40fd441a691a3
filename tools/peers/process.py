"""The process of a peer."""

import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

LOG_NAME = "server.log"


class PeerProcess:
    """Runs `command` in `folder`. Its output goes to `log`, unless it is `piped` to us, as its input then is."""

    def __init__(
        self, command: Sequence[str | Path], environment: Mapping[str, str], folder: Path, *, piped: bool = False
    ) -> None:
        self.log = folder / LOG_NAME
        with self.log.open("w") as log:
            self._process = subprocess.Popen(
                command,
                env=environment,
                cwd=folder,
                stdin=subprocess.PIPE if piped else subprocess.DEVNULL,
                stdout=subprocess.PIPE if piped else log,
                stderr=log,
                encoding="utf-8",
                start_new_session=True,  # so that Ctrl-C leaves the order of stopping to us
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    def end_of_log(self) -> str:
        return self.log.read_text(errors="replace")[-4000:]

    def stop(self, number: int = signal.SIGKILL) -> None:
        """Signals it and its children, and waits for its end."""
        if self._process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self.pid, number)
        self._process.communicate()
