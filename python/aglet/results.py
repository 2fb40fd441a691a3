"""What a script leaves: jobs that write, or the rows of a query."""

from __future__ import annotations

from aglet import _native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    import pyarrow


class Job:
    """The INSERTs that one call has started, as one. Only endless ones are still running when the call returns."""

    def __init__(self, connection: _native.Connection, jobs: _native.Jobs) -> None:
        self._connection = connection
        self._jobs = jobs

    @property
    def progress(self) -> _native.Progress:
        """The counts at this moment."""
        return self._jobs.progress()

    def wait(self, timeout: float | None = None) -> bool:
        """Returns True once the job has ended, or False after `timeout` seconds. Raises its error if it failed."""
        return self._jobs.wait(timeout)

    def stop(self) -> None:
        """Lets the job commit what it has read, and waits for its end. Raises its error if it failed."""
        self._jobs.stop()
        self._jobs.wait(None)

    def __repr__(self) -> str:
        return f"<aglet.Job {self.progress}>"


class Result:
    """The rows of a query. Any library that takes an Arrow stream can read them."""

    def __init__(self, query: _native.Query) -> None:
        self._query = query

    @property
    def columns(self) -> list[str]:
        return self._query.columns()

    @property
    def changelog(self) -> bool:
        """Whether the query reads an endless source, and its first column is +I, -U, +U or -D."""
        return self._query.changelog()

    @property
    def progress(self) -> _native.Progress:
        """The counts at this moment."""
        return self._query.progress()

    def wait(self, timeout: float | None = None) -> bool:
        """Gathers the rows in memory. Returns True once the query has ended, or False after `timeout` seconds."""
        return self._query.wait(timeout)

    def stop(self) -> None:
        """Ends the query. What an endless one has given until then can still be read."""
        self._query.stop()

    def to_arrow(self) -> pyarrow.Table:
        """All the rows, once the query has ended."""
        import pyarrow

        self.wait()
        self._query.next(0)  # Raises Aglet's own error if another reader has taken some.
        return pyarrow.RecordBatchReader.from_stream(self).read_all()

    def __iter__(self) -> Iterator[pyarrow.RecordBatch]:
        """The rows in batches, as they come."""
        import pyarrow

        position = 0
        while step := self._query.next(position):
            batch, position = step
            yield pyarrow.RecordBatchReader.from_stream(batch).read_next_batch()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._query.export_stream()

    def __arrow_c_schema__(self) -> object:
        return self._query.export_schema()

    def __repr__(self) -> str:
        return f"<aglet.Result of {', '.join(self.columns)}>"
