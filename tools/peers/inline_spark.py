"""As much of a SparkSession as `aglet.spark` uses, for whatever is about tasks and not about Spark."""

import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Self


class InlineSpark:
    """Is its own context and RDD. It calls `before_task(index)`, then the task, on so many threads of this process.

    `jobs` has each job's number of tasks, and `spans` the moments at which it began and ended.
    """

    defaultParallelism = 2

    def __init__(self, before_task: Callable[[int], object] = lambda index: None, threads: int = 1) -> None:
        self.sparkContext = self
        self.jobs: list[int] = []
        self.spans: list[tuple[float, float]] = []
        self._before_task = before_task
        self._threads = threads

    def getConf(self) -> dict[str, str]:
        return {}

    def getLocalProperty(self, key: str) -> None:
        return None

    def setLocalProperty(self, key: str, value: str | None) -> None:
        pass

    def parallelize(self, tasks: list[bytes], partitions: int) -> Self:
        self.jobs.append(partitions)
        self._tasks = tasks
        return self

    def mapPartitions(self, function: Callable[[list[bytes]], Iterable[bytes]]) -> Self:
        self._function = function
        return self

    def collect(self) -> list[bytes]:
        def run(index: int) -> bytes:
            self._before_task(index)
            (result,) = self._function([self._tasks[index]])
            return result

        began = time.monotonic()
        with ThreadPoolExecutor(self._threads) as pool:
            results = list(pool.map(run, range(len(self._tasks))))
        self.spans.append((began, time.monotonic()))
        return results
