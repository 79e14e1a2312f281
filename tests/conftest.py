import os

import numpy as np
import pytest
from hypothesis import settings

os.environ["DGA_OFFLINE"] = "1"  # Only the download tests lift this, for a server of their own.
# The tests already fill the cores, and workers would not see what a test patches. Tests of workers ask for them.
os.environ |= {"DGA_JOBS": "1", "OMP_NUM_THREADS": "1"}
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def corpus():
    from dga_core.data.datasets import load_dataset, real_data_available

    if not real_data_available():
        pytest.skip("needs the real data: run `dga fetch` or set DGA_DATA_DIR")
    return load_dataset("corpus")


@pytest.fixture(scope="session")
def synthetic():
    from dga_core import load_dataset

    return load_dataset("synthetic")


@pytest.fixture(scope="session")
def logs(synthetic):
    """Scaled log gases and labels of 200 synthetic rows."""
    rows = synthetic.head(200)
    return np.log1p(rows.iloc[:, 1:6].to_numpy()) / 10, rows["fault"].to_numpy(dtype=object)
