"""One exception for each kind of error."""


class Error(Exception):
    """The base of all that Aglet raises."""


class InvalidError(Error, ValueError):
    """The script, an option or the data is wrong. Running it again will not help."""


class UnsupportedError(Error):
    """Valid Flink SQL, Hudi or Arrow that Aglet refuses."""


class InputOutputError(Error, OSError):
    """A file or server failed, or is damaged."""


class OutageError(InputOutputError):
    """A server is away. Trying again may succeed."""


class ConflictError(OutageError):
    """Another writer got there first. Nothing was committed, and doing the work again may succeed."""


class NotFoundError(Error, LookupError):
    """The named file or object does not exist."""


class AlreadyExistsError(Error):
    """The object to be created exists, with another definition."""


class CancelledError(Error):
    """The work was stopped before its end."""
