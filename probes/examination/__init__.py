"""One examination of this machine: which probes and workloads run, and in what order."""
