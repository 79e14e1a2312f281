"""Timings of the library, beside other ways to do the same jobs."""
