"""Runs a cross-encoder: on onnxruntime if it has an ONNX file, or else on sentence-transformers."""

import threading
from collections.abc import Callable, Sequence
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from tokenizers import Tokenizer

from rearview_server.models.coverage import ScriptCoverage
from rearview_server.models.embedder import EmbedderError
from rearview_server.models.local import REPLACEMENTS, control_token_pattern
from rearview_server.models.model_config import CONFIG_FILES, read_model_config
from rearview_server.models.model_files import ModelFiles
from rearview_server.models.onnx_embedder import find_graph, open_session
from rearview_server.models.sentence_transformers_embedder import (
    copy_tokenizer,
    support_files,
    weight_files,
)

_TOKENIZER = "tokenizer.json"
_MAX_PAIR_TOKENS = 384
# A batch is padded to its longest pair, so small ones waste less.
_BATCH_SIZE = 4

_Run = Callable[[str, Sequence[str]], ArrayLike]


class CrossEncoder:
    """A loaded model. It is thread-safe."""

    def __init__(self, files: ModelFiles) -> None:
        graph = find_graph(files.paths) if _TOKENIZER in files.paths else None
        tokenizer, self._run = _on_onnx(files, graph) if graph else _on_torch(files)
        self._control_tokens = control_token_pattern(tokenizer)
        self._coverage = ScriptCoverage(tokenizer)
        self.logits("a question", ["an answer"])

    def coverage(self, text: str) -> float:
        """The share of the text, from 0 to 1, that the model can read."""
        return self._coverage.share(text)

    def logits(self, query: str, passages: Sequence[str]) -> list[float]:
        """For each passage, the log odds that it answers the query."""
        output = self._run(self._plain(query), [self._plain(passage) for passage in passages])
        rows = np.asarray(output, np.float64).reshape(len(passages), -1)
        if rows.shape[1] > 2 or not np.isfinite(rows).all():
            raise EmbedderError(
                "The reranker does not give one finite score for a query and a text. "
                "Check that --reranker names a cross-encoder for ranking."
            )
        # Older models score two classes: irrelevant, then relevant.
        scores = rows[:, 0] if rows.shape[1] == 1 else rows[:, 1] - rows[:, 0]
        return [float(score) for score in scores]

    def _plain(self, text: str) -> str:
        """The text with nothing that the tokenizer would refuse or take as a command."""
        text = text.translate(REPLACEMENTS)
        return self._control_tokens.sub(lambda match: f"{match[0][0]} {match[0][1:]}", text)


def _on_onnx(files: ModelFiles, graph: str) -> tuple[Tokenizer, _Run]:
    needed = [p for p in files.paths if p.startswith(graph) or p in (_TOKENIZER, *CONFIG_FILES)]
    folder = files.fetch(needed)
    tokenizer = Tokenizer.from_buffer((folder / _TOKENIZER).read_bytes())
    tokenizer.no_padding()
    tokenizer.enable_truncation(_window(folder))
    session = open_session(folder / graph)
    inputs = {
        node.name: np.int32 if node.type == "tensor(int32)" else np.int64
        for node in session.get_inputs()
    }

    # One pair at a time: nothing is padded, and an int8 score does not depend on its neighbours.
    def run_pair(query: str, passage: str) -> ArrayLike:
        pair = tokenizer.encode(query, passage)
        values = {
            "input_ids": pair.ids,
            "attention_mask": pair.attention_mask,
            "token_type_ids": pair.type_ids,
            "position_ids": list(range(len(pair))),
        }
        feed = {name: np.array([values[name]], kind) for name, kind in inputs.items()}
        return np.ravel(session.run(None, feed)[0])

    return tokenizer, lambda query, passages: np.array([run_pair(query, it) for it in passages])


def _on_torch(files: ModelFiles) -> tuple[Tokenizer, _Run]:
    weights = weight_files(files.paths)
    if not weights:
        raise EmbedderError(
            f"The reranker {files.label} has neither an ONNX file with {_TOKENIZER}, nor "
            "model.safetensors. Check --reranker."
        )
    # Checked first, to spare a download that could not be used.
    if find_spec("sentence_transformers") is None:
        raise EmbedderError(
            f"The reranker {files.label} has no ONNX file, so it needs the extra "
            "rearview-server[sentence-transformers]. In Rearview's folder run: pip install "
            "'.[sentence-transformers]'. Or pass --reranker a model that has an ONNX file."
        )
    folder = files.fetch([*weights, *support_files(files.paths)])

    import sentence_transformers

    torch = import_module("torch")
    torch.set_num_threads(1)  # As for the embedder: its threads spin on a busy machine.
    model = sentence_transformers.CrossEncoder(
        str(folder),
        max_length=_window(folder),
        activation_fn=torch.nn.Identity(),
        local_files_only=True,
    )
    # Given an embedder, the library would add a scoring layer of random weights.
    if not _was_trained_to_score(folder):
        raise EmbedderError(f"The model {files.label} is no cross-encoder. Check --reranker.")
    # A call may reconfigure the model's tokenizer, which is not safe from two threads.
    lock = threading.Lock()

    def run(query: str, passages: Sequence[str]) -> ArrayLike:
        pairs = [(query, passage) for passage in passages]
        with lock:
            return np.asarray(model.predict(pairs, batch_size=_BATCH_SIZE, show_progress_bar=False))

    return copy_tokenizer(model.tokenizer), run


def _was_trained_to_score(folder: Path) -> bool:
    config = (folder / "config.json").read_bytes()
    return b"ForSequenceClassification" in config or b"ForCausalLM" in config


def _window(folder: Path) -> int:
    return min(read_model_config(folder).window, _MAX_PAIR_TOKENS)
