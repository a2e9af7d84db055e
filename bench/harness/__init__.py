"""The benchmark harness behind bench/run and bench/chart. It speaks to every server through HTTP alone."""
