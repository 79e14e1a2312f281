"""Splits, scores with their intervals, claims and the benchmark."""
