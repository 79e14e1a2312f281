"""Compute the papers' declared readings and their five seeds, and store the answers: `make readings`."""

import json
from pathlib import Path

from dga_core._utils.files import READINGS, write_whole
from dga_core.evaluation.readings import Readings, judge, judging_key, plan
from dga_core.readings import all_readings
from tools.storing import storing_command, update_store


def store_readings(readings: Readings, work: Path, folder: Path = READINGS, from_nothing: bool = False) -> int:
    key = judging_key(readings)
    planned, fits = plan(readings, readings.declared() + readings.under_each_seed())
    n_fits = update_store(folder / f"{readings.notebook}.parquet", fits, work, from_nothing)
    rows = judge(readings, planned, folder)
    n_readings = len(readings.declared())
    saved = {"key": key, "readings": rows[:n_readings], "seeds": rows[n_readings:]}
    write_whole(folder / f"{readings.notebook}.json", json.dumps(saved, indent=1) + "\n")
    return n_fits


if __name__ == "__main__":
    storing_command("readings", all_readings, store_readings)()
