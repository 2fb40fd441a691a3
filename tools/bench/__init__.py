"""Times Aglet beside its peers on the workloads in benchmarks/."""
