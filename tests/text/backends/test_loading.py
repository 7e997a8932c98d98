import json
import shutil
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file, save_file
from transformers import AutoModelForCausalLM, AutoModelForSequenceClassification

from gricean.core.errors import GriceanError, InputError
from gricean.text.backends.loading import Checkpoint, choose_device, choose_precision

CPU = torch.device("cpu")


@pytest.fixture
def folder(tiny_folder, tmp_path):
    return Path(shutil.copytree(tiny_folder(), tmp_path / "model"))


def load(folder, kind=AutoModelForCausalLM):
    return Checkpoint(str(folder)).load(kind, CPU, torch.float32)


def configure(folder, **changes):
    file = folder / "config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


@pytest.mark.parametrize(
    ("gpus", "mps", "expected"), [(2, True, "cuda"), (0, True, "mps"), (0, False, "cpu")]
)
def test_the_first_device_present_is_chosen(monkeypatch, gpus, mps, expected):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: gpus)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    assert choose_device(None).type == expected


@pytest.mark.parametrize(
    ("name", "message"), [("cuda:99", "finds no device 'cuda:99'"), ("cude", "mean 'cuda'")]
)
def test_an_absent_device_is_refused(name, message):
    with pytest.raises(InputError, match=message):
        choose_device(name)


@pytest.mark.parametrize(("native", "expected"), [(True, torch.bfloat16), (False, torch.float32)])
def test_bfloat16_is_chosen_only_where_it_is_native(monkeypatch, native, expected):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: native)
    assert choose_precision(CPU, None) == expected
    assert choose_precision(CPU, "float32") == torch.float32


def test_loading_is_quiet(folder, capfd):
    assert not load(folder).training
    assert capfd.readouterr() == ("", "")


def test_a_folders_identity_follows_its_weights(folder):
    before = Checkpoint(str(folder)).identity
    assert Checkpoint(str(folder)).identity == before
    weights = folder / "model.safetensors"
    save_file({name: tensor + 1 for name, tensor in load_file(weights).items()}, weights)
    assert Checkpoint(str(folder)).identity != before


def test_a_pinned_commit_is_its_own_identity():
    assert Checkpoint("some/model", "a" * 40).identity.startswith(f"some/model@{'a' * 40} ")


def test_pickled_weights_are_not_loaded(folder):
    torch.save(load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    with pytest.raises(GriceanError, match=r"Cannot load the model .*safetensors"):
        load(folder)


def test_code_that_comes_with_a_model_is_not_run(folder):
    (folder / "own.py").write_text(f"open({str(folder / 'ran')!r}, 'w')")
    configure(folder, model_type="own", auto_map={"AutoConfig": "own.A", "AutoModelForCausalLM": "own.B"})
    with pytest.raises(GriceanError, match="code of its own"):
        load(folder)
    assert not (folder / "ran").exists()


def test_a_model_does_not_choose_its_own_attention_kernel(folder):
    configure(folder, attn_implementation="eager")
    assert load(folder).config._attn_implementation == "sdpa"


def test_missing_weights_are_not_filled_with_random_ones(folder):
    with pytest.raises(GriceanError, match=r"no weights for 'score\.weight'"):
        load(folder, AutoModelForSequenceClassification)


def test_a_damaged_or_absent_model_gives_one_line(folder):
    (folder / "model.safetensors").write_bytes(b"not weights")
    for name in (folder, folder / "no" / "such"):
        with pytest.raises(GriceanError, match="Cannot load the model") as caught:
            load(name)
        assert "\n" not in str(caught.value)


def test_a_folder_without_a_tokenizer_is_refused(tiny_folder, tmp_path):
    folder = shutil.copytree(tiny_folder("gpt2"), tmp_path / "model", ignore=shutil.ignore_patterns("token*"))
    with pytest.raises(GriceanError, match="Cannot load the model"):
        _ = Checkpoint(str(folder)).tokenizer
