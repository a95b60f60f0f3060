import json

import pytest

from rearview_server.models.loading import DEFAULT_MODEL, EmbedderSettings, load_embedder
from rearview_server.models.model_files import find_model

MODEL_FILES = ("onnx/model_quantized.onnx", "tokenizer.json", "config.json")


@pytest.fixture(scope="session")
def default_embedder():
    return load_embedder(EmbedderSettings())


@pytest.fixture
def model_folder(tmp_path):
    """Makes a folder that holds the default model and the given JSON files."""
    source = find_model(DEFAULT_MODEL).fetch(MODEL_FILES)

    def make(configs=None, name="model"):
        files = {path: (source / path).read_bytes() for path in MODEL_FILES}
        files |= {path: json.dumps(config).encode() for path, config in (configs or {}).items()}
        for path, content in files.items():
            (tmp_path / name / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name / path).write_bytes(content)
        return tmp_path / name

    return make
