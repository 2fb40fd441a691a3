"""Passes the native threads' messages to the logger `aglet`."""

from __future__ import annotations

import _thread
import sys

from aglet import _native

TYPE_CHECKING = False
if TYPE_CHECKING:
    import threading

_WARNING = 30
_in_order = _thread.RLock()
_forwarder: threading.Thread | None = None


def deliver() -> None:
    """Logs the messages that wait. Native calls do this as they go."""
    with _in_order:
        for level, text in _native.take_messages():
            # In a program that has not imported `logging`, nothing takes less than a warning.
            if level >= _WARNING or "logging" in sys.modules:
                import logging

                logging.getLogger("aglet").log(level, "%s", text)


def _forward() -> None:
    while _native.await_messages():
        deliver()


def start_forwarding() -> None:
    """From now on messages are also logged between calls, for the jobs that run in the background."""
    global _forwarder
    import threading

    with _in_order:
        if _forwarder is None or not _forwarder.is_alive():
            _forwarder = threading.Thread(target=_forward, name="aglet-messages", daemon=True)
            _forwarder.start()


def stop_forwarding() -> None:
    if _forwarder is not None and _forwarder.is_alive():
        _native.close_messages()
        _forwarder.join()
