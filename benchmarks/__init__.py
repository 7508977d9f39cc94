"""Speed and memory, beside the peers and against the goals: `python -m benchmarks [group ...]`."""
