"""Time methods on a large training set: `python -m tools.speed.large_fits [METHOD ...] [--against OTHER_CHECKOUT]`.

The training rows are noisy copies of four fifths of the corpus, and the test rows noisy copies of its other groups.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import click
import pandas as pd

from dga_core import GASES, load_dataset
from dga_core.benchmark.trials import with_measurement_error
from dga_core.evaluation.splits import repeated_splits
from tools.speed.histories import checkouts

# This runs on the code of either checkout, so it uses only what every version has.
_FIT = """
import json, sys, time
import pandas as pd
from threadpoolctl import threadpool_limits
from dga_core import GASES, get_method

train, test = map(pd.read_csv, sys.argv[2:])
model = get_method(sys.argv[1], random_state=0)
with threadpool_limits(1):
    start = time.process_time()
    model.fit(train[list(GASES)], train["fault"], groups=train["group"])
    fitted = time.process_time()
    accuracy = 100 * model.score(test[list(GASES)], test["fault"])
print(json.dumps({"fit, CPU s": fitted - start, "predict, CPU s": time.process_time() - fitted, "accuracy": accuracy}))
"""


def noisy_copies(rows: pd.DataFrame, n_rows: int, seed: int) -> pd.DataFrame:
    copies = pd.concat([rows] * -(-n_rows // len(rows))).head(n_rows)
    return with_measurement_error(copies, 30, seed)[[*GASES, "fault", "group"]]


@click.command()
@click.argument("methods", nargs=-1)
@click.option("--times", default=6, show_default=True, help="The size of both sets, in corpora.")
@click.option("--against", type=click.Path(exists=True, file_okay=False, path_type=Path), help="Another checkout.")
@click.option("--seed", default=0, show_default=True, help="The seed of the split and of the noise.")
def main(methods: tuple[str, ...], times: int, against: Path | None, seed: int) -> None:
    corpus = load_dataset("corpus")
    split, results = repeated_splits(corpus, 0.2, 2, seed)[0], {}
    with tempfile.TemporaryDirectory() as folder:
        files = Path(folder, "train.csv"), Path(folder, "test.csv")
        for offset, (rows, file) in enumerate(zip((split.train, split.test), files)):
            noisy_copies(rows, times * len(corpus), 2 * seed + offset).to_csv(file, index=False)
        for method in methods or ("woa-svm", "fusion-svm"):
            for name, checkout in checkouts(against).items():
                output = subprocess.check_output([sys.executable, "-c", _FIT, method, *files], cwd=checkout)
                results[method, name] = json.loads(output)
    click.echo(pd.DataFrame(results).T.round(2).to_string())


if __name__ == "__main__":
    main()
