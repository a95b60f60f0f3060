import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from rearview_server.models.embedder import EmbedderError
from rearview_server.models.loading import DEFAULT_MODEL, EmbedderSettings, load_embedder

LOAD = """
import os, sys
from rearview_server.models.loading import EmbedderSettings, load_embedder
load_embedder(EmbedderSettings(model=sys.argv[1]))
print(os.environ["ORT_DISABLE_TELEMETRY"], *sys.modules)
"""


def load(model, **settings):
    return load_embedder(EmbedderSettings(model=str(model), **settings))


def load_in_new_process(model=DEFAULT_MODEL, **variables):
    """huggingface_hub reads its variables once, when it is imported."""
    return subprocess.run(
        [sys.executable, "-c", LOAD, model],
        env=os.environ | {name: str(value) for name, value in variables.items()},
        capture_output=True,
        text=True,
        timeout=120,
    )


def test_none_means_no_embedder():
    assert load("none") is None


def test_settings_hide_the_key():
    assert "secret" not in repr(EmbedderSettings(api_key="secret"))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model": ""}, "is empty"),
        ({"model": "./no/such/folder"}, "neither a folder"),
        ({"backend": "tensorflow"}, "Choose one of"),
        ({"backend": "openai"}, "no default host"),
        ({"backend": "onnx", "base_url": "http://localhost/v1"}, "calls no endpoint"),
        ({"base_url": "localhost:11434"}, "must be a URL"),
        ({"base_url": "http://localhost:port/v1"}, "must be a URL"),
        ({"base_url": "http://localhost/v1", "api_key": "two\nlines"}, "printable ASCII"),
        ({"dimensions": -1}, "must be positive"),
        ({"dimensions": 256}, "384 dimensions, not 256"),
        ({"timeout_seconds": float("nan")}, "positive and finite"),
    ],
)
def test_bad_settings_are_explained(settings, message):
    with pytest.raises(EmbedderError, match=message):
        load_embedder(EmbedderSettings(**settings))


def test_a_hub_model_goes_by_its_hub_name(default_embedder):
    assert default_embedder.name == "Xenova/all-MiniLM-L6-v2"


def test_a_folder_may_be_under_home_and_have_any_name(model_folder, default_embedder, monkeypatch):
    monkeypatch.setenv("HOME", str(model_folder(name="记忆 库").parent))
    np.testing.assert_array_equal(
        load("~/记忆 库").embed_query("tea").vector, default_embedder.embed_query("tea").vector
    )


def test_a_folder_is_named_by_the_files_that_shape_its_vectors(model_folder):
    original, copy = model_folder(name="original"), model_folder(name="copy")
    (copy / "README.md").write_text("Notes")
    changed = model_folder({"1_Pooling/config.json": {"pooling_mode": "cls"}}, name="changed")
    assert load(original).name == load(copy).name != load(changed).name


@pytest.mark.parametrize("path", ["model.onnx", "onnx/encoder.onnx"])
def test_other_file_names_are_found(model_folder, path):
    folder = model_folder()
    (folder / "onnx/model_quantized.onnx").rename(folder / path)
    assert load(folder).dimension == 384


def test_weights_may_lie_beside_the_graph(model_folder):
    import onnxruntime

    folder = model_folder()
    graph = folder / "onnx/model_quantized.onnx"
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.optimized_model_filepath = str(folder / "onnx/model.onnx")
    options.add_session_config_entry(
        "session.optimized_model_external_initializers_file_name", "model.onnx_data"
    )
    onnxruntime.InferenceSession(str(graph), options)
    graph.unlink()
    assert (folder / "onnx/model.onnx_data").exists()
    assert load(folder).dimension == 384


@pytest.mark.parametrize("path", ["onnx/model_quantized.onnx", "tokenizer.json", "config.json"])
def test_a_damaged_file_is_explained(model_folder, path):
    folder = model_folder()
    (folder / path).write_text("damaged")
    with pytest.raises(EmbedderError, match="again"):
        load(folder)


def test_a_folder_with_no_model_is_explained(tmp_path):
    with pytest.raises(EmbedderError, match="no weights"):
        load(tmp_path)


def test_a_model_with_no_onnx_file_asks_for_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    (tmp_path / "model.safetensors").touch()
    with pytest.raises(EmbedderError, match=r"rearview-server\[sentence-transformers\]"):
        load(tmp_path)


@pytest.mark.usefixtures("default_embedder")
def test_a_warm_start_loads_no_network_client_and_no_telemetry():
    telemetry_disabled, *modules = load_in_new_process().stdout.split()
    assert telemetry_disabled == "1"
    assert not {"huggingface_hub", "httpx2", "openai", "torch"} & set(modules)


def test_a_first_start_offline_is_explained(tmp_path):
    result = load_in_new_process(HF_HUB_CACHE=tmp_path, HF_HUB_OFFLINE=1)
    assert f"EmbedderError: Cannot download the model {DEFAULT_MODEL}" in result.stderr


def test_a_cache_that_another_program_filled_works_offline(model_folder, tmp_path):
    repository = model_folder(name="models--owner--model/snapshots/abc").parent.parent
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text("abc")
    result = load_in_new_process("owner/model", HF_HUB_CACHE=tmp_path, HF_HUB_OFFLINE=1)
    assert result.returncode == 0, result.stderr


def test_a_wrong_name_is_explained(tmp_path):
    class EmptyHub(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), EmptyHub) as hub:
        threading.Thread(target=hub.serve_forever, args=[0.02], daemon=True).start()
        result = load_in_new_process(
            "owner/typo",
            HF_HUB_CACHE=tmp_path,
            HF_HUB_OFFLINE=0,
            HF_ENDPOINT=f"http://127.0.0.1:{hub.server_port}",
            no_proxy="127.0.0.1",
        )
        hub.shutdown()
    assert "owner/typo is not a folder, and Hugging Face does not offer it" in result.stderr
