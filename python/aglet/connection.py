"""A session: its catalogs, settings, registered tables and jobs."""

from __future__ import annotations

from aglet import _lifetime, _messages, _native
from aglet._values import option_texts, stream_of, table_of
from aglet.errors import InvalidError
from aglet.results import Job, Result

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from aglet._values import ArrowStream, Location, Options


def connect(settings: Options | None = None, *, until_caught_up: bool = False) -> Connection:
    """Starts a session in this process.

    `settings` are SET keys to start with. With `until_caught_up`, each endless statement ends once it has read what
    existed at its start.
    """
    return Connection(_native.Connection(option_texts(settings), until_caught_up))


class Connection:
    """Made by `connect`. Any thread may use it, and its statements take turns."""

    def __init__(self, session: _native.Connection) -> None:
        self._session = session

    def sql(self, text: str) -> Result | Job:
        """Runs a script as the command line does. Gives the rows of its last statement if that has any, else its jobs.

        If it fails or is interrupted, the jobs that it has started commit and stop.
        """
        jobs, query = self._session.run(text)
        if not jobs.progress().done:
            _lifetime.keep_while_busy(self._session)
            _messages.start_forwarding()
        return Job(self._session, jobs) if query is None else Result(query)

    def query(self, text: str) -> Result:
        """`sql` for a script that ends with a query, as type checkers need to be told."""
        if isinstance(result := self.sql(text), Result):
            return result
        raise InvalidError("the script has run, but its last statement gives no rows")

    def register(self, name: str, data: ArrowStream) -> None:
        """Makes an Arrow, pandas or Polars table a temporary table, in place of one that was registered as `name`."""
        self._session.register(name, stream_of(data))

    def jobs(self) -> list[Job]:
        """Each INSERT that is running, including one for which another thread's `sql` is waiting."""
        return [Job(self._session, jobs) for jobs in self._session.running()]

    def compact(self, path: Location, options: Options | None = None, *, schedule: bool = True) -> bool:
        """Merges a table's logs into its base files. Without `schedule`, only carries out the pending plans.

        Like the other services, it takes the Hudi connector's `options`, and returns whether there was anything to do.
        """
        return self._table(path, options).compact(schedule)

    def cluster(self, path: Location, options: Options | None = None, *, schedule: bool = True) -> bool:
        """Rewrites a table's small files into large ones. Without `schedule`, only carries out the pending plans."""
        return self._table(path, options).cluster(schedule)

    def clean(self, path: Location, options: Options | None = None) -> bool:
        """Deletes a table's superseded files, and archives its old commits."""
        return self._table(path, options).clean()

    def sync(self, path: Location, options: Options | None = None) -> None:
        """Makes a table known to the Hive Metastore or DLF that its `hive_sync.*` options name."""
        self._table(path, options).sync()

    def inspect(self, path: Location, options: Options | None = None) -> dict[str, Any]:
        """A table's schema, timeline, files, pending work and positions."""
        import json

        report: dict[str, Any] = json.loads(self._table(path, options).inspect())
        return report

    def reset(
        self,
        path: Location,
        options: Options | None = None,
        *,
        position: str | None = None,
        empty: bool = False,
        source_order: bool = False,
    ) -> bool:
        """Forgets a table's source positions, or only `position`, so that its jobs load from the start.

        With `empty` it also removes all rows. With `source_order` it instead drops the table's ordering field.
        """
        if (position is not None) + empty + source_order > 1:
            raise InvalidError("position, empty and source_order exclude each other")
        table = self._table(path, options)
        if empty:
            return table.empty()
        if source_order:
            return table.follow_source_order()
        return table.forget_positions([] if position is None else [position])

    def close(self) -> None:
        """Lets every job commit and stop, and ends the endless queries. Raises if a last commit fails."""
        self._session.close()
        _lifetime.release(self._session)

    def __enter__(self) -> Connection:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _table(self, path: Location, options: Options | None) -> _native.Table:
        return table_of(path, options, self._session.keys())
