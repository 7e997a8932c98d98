"""Time and peak memory of whole commands as the input grows, with a tiny random entailment model.

    python benchmarks/long_runs.py [SCENARIOS ...]        1,000, 10,000 and 100,000 by default

Every scenario is different, so a first run computes every score and a second finds them all in the cache.
Above 10,000 scenarios the second runs are left out.
"""

import csv
import json
import os
import runpy
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from openpyxl import Workbook

FIXTURES = Path(__file__).parent.parent / "tests" / "conftest.py"
READ_ONLY = (
    "import sys; from gricean.text.scenarios.sources import ScenarioSource; ScenarioFile(sys.argv[1]).check()"
)


def scenarios(count):
    for n in range(count):
        good, bad = f"Trip {n} went well.", f"Trip {n} was bad."
        yield {
            "id": f"trip-{n}",
            "context": f"Flight {n} was late.",
            "utterance": f"What a great trip {n}.",
            "meaning_1": good,
            "meaning_2": bad,
            "intended": bad,
            "strategy": "irony",
        }


def write_inputs(folder, count):
    with (folder / "in.jsonl").open("w") as file:
        file.writelines(json.dumps(row) + "\n" for row in scenarios(count))
    header = list(next(scenarios(1)))
    with (folder / "in.csv").open("w", newline="") as file:
        table = csv.DictWriter(file, header)
        table.writeheader()
        table.writerows(scenarios(count))
    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet()
    sheet.append(header)
    for row in scenarios(count):
        sheet.append(list(row.values()))
    workbook.save(folder / "in.xlsx")
    (folder / "review.txt").write_text(" ".join(f"Trip {n} was great." for n in range(count // 100)))


def measure(name, count, folder, *arguments):
    start = time.perf_counter()
    environment = os.environ | {"GRICEAN_CACHE": str(folder / "cache"), "PYTHONWARNINGS": "ignore"}
    with subprocess.Popen([sys.executable, *arguments], cwd=folder, env=environment) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{name} failed")
    seconds, mebibytes = (
        time.perf_counter() - start,
        usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10),
    )
    print(
        f"| {name} | {count:,} | {seconds:.1f} | {usage.ru_utime + usage.ru_stime:.1f} | {mebibytes:.0f} |",
        flush=True,
    )


def main(counts):
    with tempfile.TemporaryDirectory() as scratch:
        model = f"{scratch}/model"
        # In a process of its own, since a child's peak memory starts from its parent's.
        subprocess.run([sys.executable, __file__, "--save-model", model], check=True, capture_output=True)
        print("| command | scenarios | seconds | processor seconds | peak MiB |\n|---|---|---|---|---|")
        for count in counts:
            folder = Path(scratch, str(count))
            folder.mkdir()
            write_inputs(folder, count)
            for suffix in ("jsonl", "csv", "xlsx"):
                measure(f"read and check .{suffix}", count, folder, "-c", READ_ONLY, f"in.{suffix}")
            commands = {
                "interpret": "interpret in.jsonl -o out.jsonl",
                "interpret again, to CSV": "interpret in.csv -o out.csv",
                "evaluate, from the cache": "evaluate in.jsonl -o out.json",
                "interpret --sentences": "interpret review.txt --sentences --strategy-only -o out.jsonl",
            }
            for name, command in commands.items():
                size = count // 100 if "sentences" in name else count
                if size <= 10_000 or name == "interpret":
                    measure(name, size, folder, "-m", "gricean", *command.split(), "--model", model)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--save-model"]:
        runpy.run_path(str(FIXTURES))["save_tiny_entailment_model"](sys.argv[2])
    else:
        main([int(count) for count in sys.argv[1:]] or [1000, 10_000, 100_000])
