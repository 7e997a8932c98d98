"""The default listener on every machine of a Ray cluster, or on this one if there is no cluster.

    pip install "ray[data]"
    python examples/ray_data.py scenarios.jsonl readings/ [--workers N] [--model MODEL]

Input and output may be any paths that Ray reads and writes, such as s3://bucket/folder. The output is a
folder of JSON Lines files, in no particular order.
"""

import argparse
import json

import pyarrow as pa
import ray

import gricean as g


class Interpret:
    """Each worker loads the model once, and keeps its scores in its own machine's cache."""

    def __init__(self, model):
        self.interpreter = g.Interpreter(model=model)

    def __call__(self, batch):
        readings = self.interpreter.stream(json.loads(line) for line in batch["text"].to_pylist())
        return pa.Table.from_pylist(
            [
                {
                    "id": reading.scenario.id,
                    "utterance": reading.scenario.utterance,
                    "meaning": reading.meaning,
                    "p_meaning": reading.meanings[reading.meaning],
                    "strategy": reading.strategy,
                }
                for reading in readings
            ]
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("scenarios")
    parser.add_argument("output")
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--model")
    arguments = parser.parse_args()

    ray.data.read_text(arguments.scenarios).map_batches(
        Interpret,
        fn_constructor_args=[arguments.model],
        batch_format="pyarrow",
        batch_size=256,
        compute=ray.data.ActorPoolStrategy(size=arguments.workers),
        num_cpus=1,  # add num_gpus=1 to give each worker a GPU
    ).write_json(arguments.output)


if __name__ == "__main__":
    main()
