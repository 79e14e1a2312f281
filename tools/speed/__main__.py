"""`make speed`: the sweeps beside their peers. ARGS names some of the jobs."""

import os
import sys

import psutil

# Before the libraries load, since JAX sizes its thread pool by the cores that it may use. macOS cannot pin a process.
if hasattr(process := psutil.Process(), "cpu_affinity"):
    process.cpu_affinity(process.cpu_affinity()[:1])
os.environ["DGA_JOBS"] = "1"

from tools.speed.sweeps import main  # noqa: E402

main(sys.argv[1:])
