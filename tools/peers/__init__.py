"""Real MySQL, Spark, Flink and hudi-rs on loopback, each installed on first use, for tests and benchmarks."""
