"""The commands about the benchmark."""
