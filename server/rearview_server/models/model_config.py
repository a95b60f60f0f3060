"""Reads how a model is meant to be run from the JSON files beside its weights."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rearview_server.models.embedder import EmbedderError

CONFIG_FILES = (
    "config.json",
    "tokenizer_config.json",
    "modules.json",
    "sentence_bert_config.json",
    "config_sentence_transformers.json",
    "1_Pooling/config.json",
)

_USUAL_WINDOW = 512
_POOLING_FLAGS = {
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_lasttoken": "lasttoken",
}


@dataclass(frozen=True)
class ModelConfig:
    """`pooling` is a sentence-transformers mode, or several joined by "+"."""

    pooling: str
    pools_prompt: bool
    has_dense_layer: bool
    window: int
    query_prompt: str
    passage_prompt: str


def read_model_config(folder: Path) -> ModelConfig:
    """Every file is optional. Without any, a model is mean-pooled over 512 tokens."""
    pooling = _read(folder / "1_Pooling/config.json", dict)
    modules = _read(folder / "modules.json", list)
    usage = _read(folder / "config_sentence_transformers.json", dict)
    prompts = usage.get("prompts") or {}
    default_prompt = prompts.get(usage.get("default_prompt_name"), "")
    return ModelConfig(
        pooling=_pooling_mode(pooling),
        pools_prompt=pooling.get("include_prompt", True),
        has_dense_layer=any(module.get("type", "").endswith(".Dense") for module in modules),
        window=_window(folder),
        query_prompt=prompts.get("query") or default_prompt,
        passage_prompt=(
            prompts.get("document")
            or prompts.get("passage")
            or prompts.get("corpus")
            or default_prompt
        ),
    )


def _pooling_mode(pooling: dict[str, Any]) -> str:
    modes = pooling.get("pooling_mode") or [
        mode for flag, mode in _POOLING_FLAGS.items() if pooling.get(flag)
    ]
    return modes if isinstance(modes, str) else "+".join(modes) or "mean"


def _window(folder: Path) -> int:
    if trained := _read(folder / "sentence_bert_config.json", dict).get("max_seq_length"):
        return int(trained)
    # A tokenizer with no limit states a huge one.
    stated = _read(folder / "tokenizer_config.json", dict).get("model_max_length") or 10**30
    positions = _read(folder / "config.json", dict).get("max_position_embeddings")
    if stated > 10**6:
        # RoBERTa keeps two of its 514 positions for itself.
        stated = _USUAL_WINDOW
    return int(min(stated, positions or stated))


def _read(path: Path, kind: type) -> Any:
    if not path.is_file():
        return kind()
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError):
        content = None
    if not isinstance(content, kind):
        raise EmbedderError(f"{path} is unreadable or malformed. Fetch the model again.")
    return content
