import importlib.util
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import gricean as g

EXAMPLE = Path(__file__).parent.parent / "examples" / "ray_data.py"


@pytest.mark.slow
@pytest.mark.skipif(not importlib.util.find_spec("ray"), reason="Ray is not installed")
@pytest.mark.filterwarnings("ignore:No weights")
def test_ray_gives_each_reading_of_one_machine_once(tmp_path, tiny_entailment_model):
    rows = [{"utterance": f"Trip\u2028{n}.", "meanings": ["Good.", "Bad."]} for n in range(1, 301)]
    (tmp_path / "in.jsonl").write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows))
    # A new cluster on loopback. Without this file, Ray asks cloud metadata services where it is running.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
    local = {
        "HOME": str(tmp_path),
        "RAY_ADDRESS": "local",
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    }
    command = [
        sys.executable,
        EXAMPLE,
        tmp_path / "in.jsonl",
        tmp_path / "out",
        "--model",
        tiny_entailment_model,
    ]
    for _ in range(2):
        subprocess.run(command, env=os.environ | local, check=True, timeout=300)

    written = [
        json.loads(line) for part in (tmp_path / "out").iterdir() for line in part.read_text().splitlines()
    ]
    readings = g.Interpreter(model=tiny_entailment_model, cache=False).stream(rows)
    expected = {str(n): reading.meanings[reading.meaning] for n, reading in enumerate(readings, start=1)}
    assert len(written) == len(rows)
    assert {row["id"]: row["p_meaning"] for row in written} == pytest.approx(expected, abs=0.01)
