"""Aglet and Java Hudi take turns on one table, and no key is lost or doubled."""

import pytest

from tests.support.engines import FLINK, NATIVE_WRITERS, Table
from tests.support.hudi_table import COW, MOR
from tools.peers.jvm import PeerError

SPARK_VERSIONS = [6, 8, 9]


def write_in_turns(table, first, second):
    """Each upserts and deletes what the other wrote, and the other reads the outcome."""
    table.upsert(first, range(12))
    table.check(second)
    table.upsert(second)
    table.delete(second)
    table.check(first)
    table.delete(first)
    table.upsert(first, range(0, 30, 2))  # Brings some deleted keys back.
    table.check(first, second)
    assert table.properties()["hoodie.table.version"] == str(table.version)


def compact_in_turns(table, first, second):
    """Each finishes a plan of the other's, having first written while it was pending."""
    for planner, finisher in [(first, second), (second, first)]:
        table.upsert(planner, compaction="schedule")
        (plan,) = table.pending_compactions()
        table.delete(finisher)
        table.check(planner)
        table.upsert(finisher, compaction="run")
        assert plan in table.instants(".commit")
        table.check(planner)
    table.upsert(second, compaction="run")
    table.check(first, second, query_type="read_optimized")


@pytest.mark.parametrize("creator", ["aglet", "java"])
@pytest.mark.parametrize("table_type", [COW, MOR])
@pytest.mark.parametrize("version", NATIVE_WRITERS)
def test_turns(aglet, ours, peer, tmp_path, version, table_type, creator):
    table = Table(tmp_path / "t", table_type, version)
    java = peer(NATIVE_WRITERS[version])
    engines = (ours, java) if creator == "aglet" else (java, ours)
    write_in_turns(table, *engines)
    if table_type == MOR:
        compact_in_turns(table, *engines)
    aglet.run("verify", table.path, "--unique-in", "table")


@pytest.mark.parametrize("table_type", [COW, MOR])
@pytest.mark.parametrize(("version", "release"), [(6, "1.0.2"), (6, "1.2.0"), (8, "1.2.0")])
def test_turns_with_a_later_release_that_keeps_the_version(ours, peer, tmp_path, version, release, table_type):
    table = Table(tmp_path / "t", table_type, version)
    write_in_turns(table, ours, peer(release))
    if table_type == MOR:
        table.upsert(peer(release), compaction="run")
        table.check(ours, query_type="read_optimized")


@pytest.mark.parametrize(("version", "release", "upgraded"), [(5, "0.15.0", 6), (6, "1.0.2", 8), (6, "1.2.0", 9)])
def test_turns_after_spark_upgrades_our_table(ours, peer, tmp_path, version, release, upgraded):
    table = Table(tmp_path / "t", MOR, version)
    table.upsert(ours, range(12))
    table.delete(ours)
    table.version = upgraded
    write_in_turns(table, peer(release), ours)


@pytest.mark.parametrize("creator", ["aglet", "java"])
@pytest.mark.parametrize("version", NATIVE_WRITERS)
def test_bucket_index_in_turns(ours, peer, tmp_path, version, creator):
    table = Table(tmp_path / "t", MOR if creator == "java" else COW, version, buckets=3)
    java = peer(NATIVE_WRITERS[version])
    write_in_turns(table, *((ours, java) if creator == "aglet" else (java, ours)))
    buckets = sorted((partition, int(file_id[:8])) for partition, file_id in table.file_groups())
    assert buckets == [(partition, bucket) for partition in ("p0", "p1") for bucket in range(3)]


@pytest.mark.parametrize(("version", "table_type"), [(6, COW), (8, MOR), (9, COW), (9, MOR)])
def test_turns_with_sparks_defaults(ours, peer, tmp_path, version, table_type):
    """Spark keeps a metadata table, and rebuilds it after each of our turns."""
    table = Table(tmp_path / "t", table_type, version)
    unset = dict.fromkeys(["hoodie.metadata.enable", "hoodie.embed.timeline.server", "hoodie.write.markers.type"])
    spark = peer(NATIVE_WRITERS[version], unset)
    for _ in range(2):
        table.upsert(spark)
        assert "files" in table.properties()["hoodie.table.metadata.partitions"]
        table.check(ours)
        table.upsert(ours)
        assert spark.read(table, {"hoodie.metadata.enable": True}) == table.rows


@pytest.mark.parametrize("version", SPARK_VERSIONS)
def test_sparks_bloom_index_finds_our_keys(ours, peer, tmp_path, version):
    table = Table(tmp_path / "t", COW, version)
    # With no small file to pack them into, keys that the index misses would be doubled in a new file group.
    spark = peer(NATIVE_WRITERS[version], {"hoodie.index.type": "BLOOM", "hoodie.parquet.small.file.limit": 0})
    table.upsert(ours, range(20))
    table.upsert(ours, range(15, 30))
    file_groups = table.file_groups()
    table.upsert(spark, range(30))
    assert table.file_groups() == file_groups
    table.check(ours, spark)


def test_keys_that_exist_only_in_flinks_logs(ours, peer, tmp_path):
    table, flink = Table(tmp_path / "t", MOR, 5), peer(FLINK)
    table.upsert(flink, range(12))
    table.delete(flink)
    assert not list(table.path.rglob("*.parquet"))
    table.check(ours)

    id, ts, name, part = table.new_rows([min(table.model)])[0]
    table.model[id] = (id, ts, name, "p2")  # Moves to another partition, and must leave no copy.
    ours.upsert(table, [table.model[id]])
    table.upsert(ours, range(8, 16))
    table.check(ours, flink, peer("0.15.0"))


def test_flink_cannot_read_its_own_delete_of_a_base_row(ours, peer, tmp_path):
    """Shows that the fault which FlinkEngine.read works around is Flink's."""
    table, flink = Table(tmp_path / "t", MOR, 5), peer(FLINK)
    table.upsert(flink, range(12), compaction="run")
    table.delete(flink)
    with pytest.raises(PeerError, match=flink.DELETED_BASE_ROW):
        flink.read_directly(table, {})
    table.check(ours, flink)


@pytest.mark.parametrize("version", [5, 9])
def test_a_key_deleted_in_a_log_returns_to_its_file_group(ours, peer, tmp_path, version):
    """Java's indexes still find it in that group's base file, so a copy elsewhere is doubled by their next upsert."""
    table = Table(tmp_path / "t", MOR, version)
    table.upsert(ours, range(12))
    deleted = [row[0] for row in table.delete(ours)]
    table.upsert(ours, [*deleted, 20, 21])
    table.upsert(peer(NATIVE_WRITERS[version]), deleted)
    table.check(ours)
