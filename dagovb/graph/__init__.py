"""The DAG: nodes, signed edges, and the checks on both."""
