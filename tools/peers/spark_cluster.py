"""A real Spark standalone cluster: a master, two workers, and an application that has Hudi 1.2.0 and Aglet."""

import os
import signal
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

from tools.environment import ROOT
from tools.peers.install import maven_jars
from tools.peers.jvm import JVM_FLAGS, QUICK_START_FLAGS, java_home
from tools.peers.server import Server, free_ports, listens
from tools.peers.spark import Spark, spark_class_path, spark_environment

# Spark starts a speculative attempt only on another host.
WORKER_HOSTS = ("127.0.0.1", "127.0.0.2")
LOG_SETTINGS = """rootLogger.level = {level}
rootLogger.appenderRef.console.ref = console
appender.console.type = Console
appender.console.name = console
appender.console.target = SYSTEM_ERR
"""


def children_of(pid: int) -> list[int]:
    children: list[int] = []
    for thread in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(FileNotFoundError, ProcessLookupError):
            children += map(int, thread.read_text().split())
    return children


def family_of(pid: int) -> list[int]:
    return [pid, *(member for child in children_of(pid) for member in family_of(child))]


class _Daemon(Server):
    def __init__(self, name: str, arguments: list[str], environment: Mapping[str, str], folder: Path) -> None:
        folder.mkdir()
        port, web_port = free_ports(2)
        self.url = f"spark://127.0.0.1:{port}"
        jars = f"{environment['SPARK_CONF_DIR']}:{environment['SPARK_HOME']}/jars/*"
        command = [f"{java_home()}/bin/java", "-Xmx256m", *JVM_FLAGS, *QUICK_START_FLAGS, "-cp", jars]
        command += [
            f"org.apache.spark.deploy.{name.lower()}.{name}",
            "--port",
            str(port),
            "--webui-port",
            str(web_port),
        ]
        # A worker keeps trying until its master answers, and an application waits for workers.
        super().__init__(command + arguments, environment, folder, lambda: name == "Worker" or listens(port))

    def stop(self, number: int = signal.SIGKILL) -> None:
        for pid in family_of(self.pid) if self.running else []:
            with suppress(ProcessLookupError):
                os.kill(pid, number)
        super().stop(number)


class SparkCluster:
    """`driver` is the application. All logs, and its event log, are under `folder`."""

    def __init__(self, folder: Path, settings: Mapping[str, str], *, full_speed: bool = False) -> None:
        self.folder = folder
        for name in ("conf", "events", "driver"):
            (folder / name).mkdir()
        (folder / "conf" / "log4j2.properties").write_text(LOG_SETTINGS.format(level="error" if full_speed else "info"))
        environment = spark_environment()
        environment |= {"SPARK_CONF_DIR": str(folder / "conf"), "SPARK_SCALA_VERSION": "2.12", "TZ": "UTC"}
        environment |= {"PYTHONPATH": f"{environment['PYTHONPATH']}:{ROOT / 'python'}"}
        environment |= {"SPARK_LOCAL_DIRS": str(folder / "scratch")}
        cores = max(1, len(os.sched_getaffinity(0)) // 2) if full_speed else 2
        self.cores = cores * len(WORKER_HOSTS)
        class_path = f"{spark_class_path('1.2.0')}:{maven_jars('mysql-jdbc', ['mysql:mysql-connector-java:8.0.27'])}/*"

        with ExitStack() as stack:
            master = stack.enter_context(_Daemon("Master", ["--host", "127.0.0.1"], environment, folder / "master"))
            self._workers = []
            for host in WORKER_HOSTS:
                home = folder / f"worker-{host}"
                arguments = [
                    "--host",
                    host,
                    "--cores",
                    str(cores),
                    "--memory",
                    "4g",
                    "--work-dir",
                    str(home),
                    master.url,
                ]
                worker = _Daemon("Worker", arguments, environment | {"SPARK_LOCAL_IP": host}, home)
                self._workers.append(stack.enter_context(worker))
            own = {
                "spark.master": master.url,
                "spark.driver.memory": "2g",
                "spark.driver.extraClassPath": class_path,
                "spark.executor.extraClassPath": class_path,
                "spark.executor.extraJavaOptions": " ".join(JVM_FLAGS + ([] if full_speed else QUICK_START_FLAGS)),
                "spark.executor.memory": "4g" if full_speed else "1g",
                "spark.cores.max": str(self.cores),
                "spark.scheduler.minRegisteredResourcesRatio": "1",
                "spark.scheduler.maxRegisteredResourcesWaitingTime": "180s",
                "spark.eventLog.enabled": str(not full_speed).lower(),
                "spark.eventLog.dir": f"file://{folder / 'events'}",
            }
            self.driver = Spark(
                "1.2.0",
                folder / "driver",
                full_speed=full_speed,
                settings=own | dict(settings),
                environment=environment,
            )
            stack.callback(self.driver.stop)
            self._stack = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def executors(self) -> list[int]:
        """The ids of their processes."""
        return [child for worker in self._workers for child in children_of(worker.pid)]

    def processes(self) -> list[int]:
        """The driver's and the executors', with their Python processes."""
        return [member for pid in (self.driver.pid, *self.executors()) for member in family_of(pid)]

    def aglet(self, function: str, *arguments: object, **keywords: object) -> object:
        """Calls that function of `aglet.spark` in the driver. `run` gives the rows that were committed."""
        (reply,) = self.driver.request(aglet=function, arguments=arguments, keywords=keywords)
        return reply["value"]
