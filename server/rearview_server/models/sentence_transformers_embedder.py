"""Runs a model on the optional sentence-transformers package."""

import threading
from collections.abc import Collection
from importlib import import_module
from importlib.util import find_spec
from pathlib import PurePosixPath
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

from rearview_server.models.embedder import EmbedderError
from rearview_server.models.local import MAX_WINDOW_TOKENS, LocalEmbedder, ModelOutput
from rearview_server.models.model_config import read_model_config
from rearview_server.models.model_files import ModelFiles

_OTHER_RUNTIMES = ("onnx/", "openvino/", "coreml/")
_SUPPORT_SUFFIXES = (".json", ".model", "vocab.txt", "merges.txt")


class SentenceTransformersEmbedder(LocalEmbedder):
    """An empty prefix means the model's own prompt, if it has one."""

    def __init__(self, files: ModelFiles, query_prefix: str = "", passage_prefix: str = "") -> None:
        weights = weight_files(files.paths)
        if not weights:
            raise EmbedderError(
                f"The model {files.label} has no weights that this backend reads. It needs an ONNX "
                "file for the onnx backend, or model.safetensors for sentence-transformers."
            )
        # Checked first, to spare a download that could not be used.
        if find_spec("sentence_transformers") is None:
            raise EmbedderError(
                f"The model {files.label} needs the extra rearview-server[sentence-transformers]. "
                "In Rearview's folder run: pip install '.[sentence-transformers]'. Or choose a "
                "model that has an ONNX file."
            )
        needed = [*weights, *support_files(files.paths)]
        folder = files.fetch(needed)
        config = read_model_config(folder)

        from sentence_transformers import SentenceTransformer

        # Torch's threads spin while they wait for each other: on a busy machine, two were
        # measured at over 30 times slower than one. It comes with the extra, hence import_module.
        import_module("torch").set_num_threads(1)
        self._model = SentenceTransformer(str(folder), local_files_only=True)
        # A call may reconfigure the model's tokenizer, which is not safe from two threads.
        self._lock = threading.Lock()
        window = self._model.max_seq_length or config.window
        if MAX_WINDOW_TOKENS < window < np.inf:
            self._model.max_seq_length = MAX_WINDOW_TOKENS
        super().__init__(
            name=files.identity(needed),
            tokenizer=copy_tokenizer(self._model.tokenizer),
            window=min(window, MAX_WINDOW_TOKENS),
            query_prefix=query_prefix or config.query_prompt,
            passage_prefix=passage_prefix or config.passage_prompt,
        )

    def _run(self, prefix: str, text: str, encoding: Encoding) -> ModelOutput:
        with self._lock:
            output = self._model.encode(
                text, prompt=prefix, output_value=None, show_progress_bar=False
            )
        tokens = output.get("token_embeddings")
        return _array(output["sentence_embedding"]), None if tokens is None else _array(tokens)


def _array(tensor: Any) -> NDArray[np.float32]:
    return np.asarray(tensor.float().cpu())


def weight_files(paths: Collection[str]) -> list[str]:
    """Picks safetensors, and the older format only in folders that have nothing else."""
    files = [PurePosixPath(path) for path in paths if not path.startswith(_OTHER_RUNTIMES)]
    modern = [file for file in files if file.suffix == ".safetensors"]
    served = {file.parent for file in modern}
    older = [f for f in files if f.match("pytorch_model*.bin") and f.parent not in served]
    return [str(file) for file in (*modern, *older)]


def support_files(paths: Collection[str]) -> list[str]:
    return [p for p in paths if p.endswith(_SUPPORT_SUFFIXES) and not p.startswith(_OTHER_RUNTIMES)]


def copy_tokenizer(tokenizer: Any) -> Tokenizer:
    """Makes a tokenizer that measures whole texts, while the model's own goes on truncating."""
    return Tokenizer.from_str(getattr(tokenizer, "backend_tokenizer", tokenizer).to_str())
