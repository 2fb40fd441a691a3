"""First loads, bulk inserts, compactions and clusterings on the executors of a Spark cluster.

The driver plans and commits. Spark only carries each task's description to an executor and its statistics back, so
no row passes through the JVM or Python. Every executor needs this package, in the driver's release.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from aglet import _native
from aglet._values import option_texts, table_of
from aglet.connection import Connection
from aglet.errors import InvalidError
from aglet.results import Job, Result

if TYPE_CHECKING:
    from pyspark import SparkContext
    from pyspark.sql import SparkSession

    from aglet._values import Location, Options

__all__ = ["cluster", "compact", "run"]

_Value = TypeVar("_Value")
_DESCRIPTION = "spark.job.description"


def run(spark: SparkSession, script: str, settings: Options | None = None, *, tasks: int | None = None) -> Result | Job:
    """Runs a script as `Connection.sql` does with `until_caught_up`, dividing its INSERTs among the executors.

    An endless INSERT from MySQL ends with its first load, from which `aglet -f` goes on. An INSERT that cannot be
    divided runs on the driver, with a warning. `tasks` is the number to cut each into, in place of one that follows
    from its size and the cluster's.
    """
    fleet = _fleet_of(spark, tasks)
    connection = Connection(_native.Connection(option_texts(settings), True, fleet))
    return _drive(spark, fleet, partial(connection.sql, script), interrupt=connection.close)


def compact(
    spark: SparkSession,
    path: Location,
    options: Options | None = None,
    settings: Options | None = None,
    *,
    schedule: bool = True,
    tasks: int | None = None,
) -> bool:
    """`Connection.compact` on the executors."""
    fleet = _fleet_of(spark, tasks)
    return _drive(spark, fleet, partial(fleet.take_on(table_of(path, options, settings)).compact, schedule))


def cluster(
    spark: SparkSession,
    path: Location,
    options: Options | None = None,
    settings: Options | None = None,
    *,
    schedule: bool = True,
    tasks: int | None = None,
) -> bool:
    """`Connection.cluster` on the executors."""
    fleet = _fleet_of(spark, tasks)
    return _drive(spark, fleet, partial(fleet.take_on(table_of(path, options, settings)).cluster, schedule))


def _task_threads(spark: SparkSession) -> int:
    return int(spark.sparkContext.getConf().get("spark.task.cpus", "1"))


def _fleet_of(spark: SparkSession, tasks: int | None) -> _native.Fleet:
    if tasks is not None and tasks < 1:
        raise InvalidError(f"tasks must be at least 1, not {tasks}")
    return _native.Fleet(spark.sparkContext.defaultParallelism // _task_threads(spark), tasks or 0)


def _drive(
    spark: SparkSession, fleet: _native.Fleet, work: Callable[[], _Value], interrupt: Callable[[], None] = lambda: None
) -> _Value:
    """Spark's jobs start from the caller's thread, so that they are in its job group and its scheduler pool."""
    with ThreadPoolExecutor(1, "aglet-driver") as pool:
        try:
            outcome = pool.submit(work)
            outcome.add_done_callback(lambda _: fleet.close())
            while request := fleet.next_request():
                try:
                    results = _run_tasks(spark.sparkContext, _task_threads(spark), *request)
                except Exception as error:
                    fleet.fail(str(error))
                else:
                    fleet.answer(results)
        except BaseException:
            fleet.close()
            interrupt()
            raise
    return outcome.result()


def _run_tasks(context: SparkContext, threads: int, title: str, job: bytes, tasks: list[bytes]) -> list[bytes]:
    """`job` holds secrets, so it travels in the closure: Spark logs and shows properties, but no closure."""
    description = context.getLocalProperty(_DESCRIPTION)
    context.setLocalProperty(_DESCRIPTION, f"Aglet: {title}")
    try:
        return list(context.parallelize(tasks, len(tasks)).mapPartitions(partial(_execute, job, threads)).collect())
    finally:
        context.setLocalProperty(_DESCRIPTION, description)


def _execute(job: bytes, threads: int, tasks: Iterable[bytes]) -> Iterator[bytes]:
    for task in tasks:
        yield _native.run_task(job, task, threads)
