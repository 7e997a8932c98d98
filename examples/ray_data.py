"""The default listener on every machine of a Ray cluster, or on this one if there is no cluster.

    pip install "ray[data]"
    python examples/ray_data.py scenarios.jsonl readings/ [--workers N] [--model MODEL]

Input and output may be any paths that PyArrow opens, such as s3://bucket/folder. The output is the JSON Lines
file readings.json in that folder, in no particular order. A row without an `id` gets its number, from 1.
"""

import argparse
import io
import json
from itertools import islice
from pathlib import Path

import pyarrow as pa
import ray
from pyarrow.fs import FileSystem

import gricean as g

BATCH = 256


def located(path):
    return FileSystem.from_uri(path if "://" in path else Path(path).absolute())


def numbered_lines(batch):
    """The file's lines, a few at a time. Ray's own reader holds a whole file, and also splits at U+2028."""
    files, path = located(batch["item"][0])
    with io.TextIOWrapper(files.open_input_stream(path), "utf-8-sig") as file:
        rows = ({"number": n, "line": line} for n, line in enumerate(filter(str.strip, file), start=1))
        while some := list(islice(rows, BATCH)):
            yield pa.Table.from_pylist(some)


class Interpret:
    """Each worker loads the model once, and keeps its scores in its own machine's cache."""

    def __init__(self, model):
        self.interpreter = g.Interpreter(model=model)

    def __call__(self, batch):
        rows = [(row["number"], json.loads(row["line"])) for row in batch.to_pylist()]
        scenarios = [row | {"id": number} if row.get("id") in (None, "") else row for number, row in rows]
        records = (
            {
                "id": reading.scenario.id,
                "utterance": reading.scenario.utterance,
                "meaning": reading.meaning,
                "p_meaning": reading.meanings[reading.meaning],
                "strategy": reading.strategy,
            }
            for reading in self.interpreter.stream(scenarios)
        )
        return pa.table({"json": [json.dumps(record) for record in records]})


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("scenarios")
    parser.add_argument("output")
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--model")
    arguments = parser.parse_args()

    source = (
        arguments.scenarios if "://" in arguments.scenarios else str(Path(arguments.scenarios).absolute())
    )
    ray.data.DataContext.get_current().target_max_block_size = 2**16  # bytes, so that all the workers share
    readings = (
        ray.data.from_items([source])
        .map_batches(numbered_lines, batch_size=1, num_cpus=0)
        .map_batches(
            Interpret,
            fn_constructor_args=[arguments.model],
            batch_format="pyarrow",
            batch_size=BATCH,
            compute=ray.data.ActorPoolStrategy(size=arguments.workers),
            num_cpus=1,  # add num_gpus=1 to give each worker a GPU
        )
    )
    files, folder = located(arguments.output)
    files.create_dir(folder)
    with files.open_output_stream(f"{folder}/.readings.part") as file:
        for row in readings.iter_rows():
            file.write(f"{row['json']}\n".encode())
    files.move(f"{folder}/.readings.part", f"{folder}/readings.json")  # a second run replaces the first's


if __name__ == "__main__":
    main()
