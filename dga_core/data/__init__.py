"""The six sources, the corpus built from them, the synthetic set and the reader of lab files."""
