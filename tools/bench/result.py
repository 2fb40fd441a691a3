"""What a workload found, and the checks of its rows."""

from dataclasses import dataclass, field
from typing import Any

from tools.bench import inputs
from tools.bench.measure import BenchmarkError, Measurement
from tools.bench.runner import Runner, WriteStats

DEFAULT_BUDGET_MB = 1024
TIMES_THE_PEERS = 10
TIMES_THE_FLOOR = 1.5
QUERY_TYPE = "hoodie.datasource.query.type"


@dataclass
class Result:
    aglet: Measurement
    peers: dict[str, Measurement] = field(default_factory=dict)
    targets: list[tuple[str, str, bool]] = field(default_factory=list)  # What was found, the target, whether it holds.

    def compare_with_drain(self, drain: Measurement, at_most: float | None) -> None:
        self.peers["drain"] = drain
        if at_most:
            self.limit_ratio(self.aglet.wall_s / drain.wall_s, "the drain's time", at_most)

    def limit_ratio(self, ratio: float, of_what: str, at_most: float) -> None:
        self.targets.append((f"{ratio:.2f}x {of_what}", f"at most {at_most}x", ratio <= at_most))

    def limit_gap(self, name: str, run: Measurement, floor_s: float, peers: dict[str, Measurement]) -> None:
        """A run must be near its floor, or else far ahead of every peer."""
        gains = {engine: peer.wall_s / run.wall_s for engine, peer in peers.items()}
        found = f"{name}: {run.wall_s / floor_s:.2f}x its floor"
        found += "".join(f", {gain:.1f}x as fast as {engine}" for engine, gain in gains.items())
        holds = run.wall_s <= TIMES_THE_FLOOR * floor_s or min(gains.values(), default=0) >= TIMES_THE_PEERS
        self.targets.append((found, f"{TIMES_THE_FLOOR}x the floor, or {TIMES_THE_PEERS}x the peers", holds))

    def limit_memory(self, at_most_mb: int) -> None:
        peak_mb = self.aglet.peak_mb
        self.targets.append((f"{peak_mb:.0f} MB", f"at most {at_most_mb} MB", peak_mb <= at_most_mb))

    def compare_speed(self, name: str, peer: Measurement, at_least: int) -> None:
        self.peers[name] = peer
        ratio = peer.wall_s / self.aglet.wall_s
        self.targets.append((f"{ratio:.1f}x as fast as {name}", f"at least {at_least}x", ratio >= at_least))

    def compare_with_flink(self, flink: Measurement, at_least: int) -> None:
        self.compare_speed("Flink", flink, at_least)
        share = self.aglet.peak_mb / flink.peak_mb
        self.targets.append((f"{share:.1%} of Flink's memory", "at most 10%", share <= 0.1))


def require(what: str, found: object, expected: object) -> None:
    if found != expected:
        raise BenchmarkError(f"wrong result: {what} gives {found}, expected {expected}")


def check_rows(
    runner: Runner, run: Measurement, columns: str, expected: list[Any], query_type: str = "snapshot"
) -> None:
    if runner.with_peers:
        with runner.spark() as spark:
            found = inputs.aggregate(spark, run.table, *inputs.checksum(columns), options={QUERY_TYPE: query_type})
        require("Spark's count and checksum", found, expected)
    else:
        count = runner.count_with_aglet(run.folder / "script.sql", f", '{QUERY_TYPE}' = '{query_type}'")
        require("count(*)", count, expected[0])


def inserted(rows: int, commits: WriteStats) -> bool:
    # Flink counts some new rows of a log file as updates.
    return rows <= sum(int(stats["numWrites" if ".log." in stats["path"] else "numInserts"]) for stats in commits)
