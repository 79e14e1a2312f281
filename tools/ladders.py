"""Compute the papers' declared ladders, and store the scores of their splits: `make ladders`."""

from pathlib import Path

from dga_core._utils.files import STORED_LADDERS
from dga_core.evaluation.ladder import Ladder, plan
from dga_core.readings.ladders import LADDERS
from tools.storing import storing_command, update_store


def store_ladder(ladder: Ladder, work: Path, folder: Path = STORED_LADDERS, from_nothing: bool = False) -> int:
    return update_store(folder / f"{ladder.notebook}.parquet", plan(ladder), work, from_nothing)


if __name__ == "__main__":
    storing_command("ladders", lambda: LADDERS, store_ladder)()
