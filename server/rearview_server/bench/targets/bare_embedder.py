"""The floor of all text work: the default model's tokenizer and session, and nothing more."""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from tokenizers import Tokenizer

from rearview_server.models.loading import DEFAULT_MODEL
from rearview_server.models.model_files import find_model
from rearview_server.models.onnx_embedder import find_graph, open_session

_TOKENIZER = "tokenizer.json"


class BareEmbedder:
    def __init__(self) -> None:
        files = find_model(DEFAULT_MODEL)
        graph = str(find_graph(files.paths))
        folder = files.fetch([graph, _TOKENIZER])
        self._session = open_session(folder / graph)
        self._tokenizer = Tokenizer.from_file(str(folder / _TOKENIZER))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self.cpu_ms_each(["The first run of a session is slower than the others."])

    def cpu_ms_each(self, texts: Sequence[str]) -> float:
        start = time.thread_time()
        for text in texts:
            self._run([self._tokens(text)])
        return 1000 * (time.thread_time() - start) / len(texts)

    def per_second(self, texts: Sequence[str], batch: int, threads: int) -> float:
        """Texts of like length share a batch, so that little of it is padding."""
        start = time.perf_counter()
        with ThreadPoolExecutor(threads) as pool:
            encoded = sorted(map(self._tokens, texts), key=len, reverse=True)
            batches = (encoded[first : first + batch] for first in range(0, len(texts), batch))
            list(pool.map(self._run, batches))
        return len(texts) / (time.perf_counter() - start)

    def _tokens(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text).ids)

    def _run(self, encoded: Sequence[list[int]]) -> None:
        ids, mask, types = np.zeros((3, len(encoded), len(encoded[0])), np.int64)
        for row, tokens in enumerate(encoded):
            ids[row, : len(tokens)], mask[row, : len(tokens)] = tokens, 1
        self._session.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": types})
