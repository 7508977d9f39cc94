"""The ways from a DAG and data to the effect. Each keeps only the missing arrows that it needs."""
