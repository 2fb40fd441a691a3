"""Jobs run until they are stopped or the interpreter exits, whether or not anything refers to them."""

import os
import sys

from aglet import _messages, _native

_INTERRUPTED = 130
_busy: set[_native.Connection] = set()


def keep_while_busy(connection: _native.Connection) -> None:
    _busy.add(connection)
    _busy.difference_update([known for known in list(_busy) if not known.running()])


def release(connection: _native.Connection) -> None:
    _busy.discard(connection)


def shut_down() -> None:
    """Lets every job commit and stop."""
    try:
        _native.stop_all()
    except (KeyboardInterrupt, SystemExit):
        # As on the command line, another signal ends all at once. Python cannot be taken down around running threads.
        sys.stdout.flush()
        os._exit(_INTERRUPTED)
    _messages.stop_forwarding()
