"""Aglet runs the Flink SQL that loads Apache Hudi tables. Start with `connect`.

Importing it loads no other Python module: `typing` or `logging` alone would take longer than a small statement.
"""

import atexit

from aglet import _lifetime, _native
from aglet._native import Progress
from aglet.connection import Connection, connect
from aglet.errors import (
    AlreadyExistsError,
    CancelledError,
    ConflictError,
    Error,
    InputOutputError,
    InvalidError,
    NotFoundError,
    OutageError,
    UnsupportedError,
)
from aglet.results import Job, Result

__all__ = [
    "AlreadyExistsError",
    "CancelledError",
    "ConflictError",
    "Connection",
    "Error",
    "InputOutputError",
    "InvalidError",
    "Job",
    "NotFoundError",
    "OutageError",
    "Progress",
    "Result",
    "UnsupportedError",
    "connect",
]
__version__ = _native.VERSION

atexit.register(_lifetime.shut_down)
