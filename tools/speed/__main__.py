"""`make speed`: the features on all cores, and then the sweeps beside their peers on one.

ARGS names some of the sweeps, or "features". The slower comparisons have commands of their own: `large_fits`,
`histories` and `svm_bindings`.
"""

import os
import subprocess
import sys

import psutil

names = sys.argv[1:]
if not names or "features" in names:
    subprocess.run([sys.executable, "-m", "tools.speed.features"], check=True)

if names != ["features"]:
    # Before the libraries load, since JAX sizes its thread pool by the cores that it may use. macOS cannot pin.
    if hasattr(process := psutil.Process(), "cpu_affinity"):
        process.cpu_affinity(process.cpu_affinity()[:1])
    os.environ["DGA_JOBS"] = "1"

    from tools.speed.sweeps import main

    main([name for name in names if name != "features"])
