"""Runs in mem0's own environment, and makes the calls that arrive as lines of JSON."""

import json
import sys
from pathlib import Path
from typing import Any

_DIMENSIONS = 384


def main(settings: dict[str, Any]) -> None:
    replies, sys.stdout = sys.stdout, sys.stderr  # mem0 prints notices.
    _hide_unused_packages(settings)
    memory = _open(settings)
    for line in sys.stdin:
        method, arguments = json.loads(line)
        print(json.dumps(getattr(memory, method)(**arguments)), file=replies, flush=True)


def _hide_unused_packages(settings: dict[str, Any]) -> None:
    """The setups share one environment, and none should pay for importing another's packages."""
    unused = ["torch" if settings["onnx_file"] else "fastembed"]
    if not settings["spacy_model"]:
        unused.append("spacy")
    modules: dict[str, Any] = sys.modules
    modules.update(dict.fromkeys(unused))


def _open(settings: dict[str, Any]) -> Any:
    from mem0 import Memory

    folder = Path(settings["folder"])
    store = {"path": str(folder / "qdrant"), "on_disk": True, "embedding_model_dims": _DIMENSIONS}
    provider = _register_onnx_model(settings) if settings["onnx_file"] else "huggingface"
    memory = Memory.from_config(
        {
            "embedder": {"provider": provider, "config": {"model": settings["embedder"]}},
            "vector_store": {"provider": "qdrant", "config": store},
            "llm": {"provider": "openai", "config": {"openai_base_url": settings["llm_url"]}},
            "history_db_path": str(folder / "history.db"),
        }
    )
    # mem0 has no setting for its BM25 encoder. False is its own mark for having none.
    memory.vector_store._bm25_encoder = bool(settings["spacy_model"]) and _bm25(settings)
    return memory


def _register_onnx_model(settings: dict[str, Any]) -> str:
    """Returns the name of the provider that can then load it."""
    from functools import partial

    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType
    from mem0.embeddings import fastembed as provider

    TextEmbedding.add_custom_model(
        settings["embedder"],
        pooling=PoolingType.MEAN,
        normalization=True,
        sources=ModelSource(hf=settings["embedder"]),
        dim=_DIMENSIONS,
        model_file=settings["onnx_file"],
    )
    provider.TextEmbedding = partial(TextEmbedding, threads=1)  # mem0 has no setting for this.
    return "fastembed"


def _bm25(settings: dict[str, Any]) -> Any:
    """The encoder that mem0 uses. Its model is only a list of stop words, and spaCy has one."""
    from fastembed import SparseTextEmbedding
    from mem0.utils.spacy_models import get_nlp_full, get_nlp_lemma
    from spacy.lang.en import STOP_WORDS

    sys.path.append(settings["spacy_model"])
    if get_nlp_full() is None or get_nlp_lemma() is None:  # mem0 would go on without them.
        raise RuntimeError("mem0 could not load spaCy's English model")
    return SparseTextEmbedding(
        "Qdrant/bm25", specific_model_path=settings["folder"], stopwords=STOP_WORDS
    )


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
