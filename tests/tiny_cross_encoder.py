"""Builds a real ONNX cross-encoder, small enough that a test can tell what it will say.

It has the default embedder's tokenizer. Its score is the sum of the weights of the passage's words.
"""

import numpy as np
from tokenizers import Tokenizer

from rearview_server.models.loading import DEFAULT_MODEL
from rearview_server.models.model_files import find_model

WEIGHTS = {"certainly": 10.0, "perhaps": 1.0, "never": -10.0, "poison": float("nan")}

_FLOAT, _INT64 = 1, 7


def build_cross_encoder(folder):
    tokenizer = find_model(DEFAULT_MODEL).fetch(["tokenizer.json"]) / "tokenizer.json"
    vocabulary = Tokenizer.from_file(str(tokenizer)).get_vocab()
    weights = np.zeros(len(vocabulary))
    # So that a test can see a control token that got through.
    for word, weight in (WEIGHTS | {"[CLS]": 100.0}).items():
        weights[vocabulary[word]] = weight
    (folder / "onnx").mkdir(parents=True)
    (folder / "onnx" / "model.onnx").write_bytes(_model(weights))
    (folder / "tokenizer.json").write_bytes(tokenizer.read_bytes())
    return folder


def _model(weights):
    """The numbers are those of the fields in onnx.proto."""
    nodes = [
        _node("Gather", ["weights", "input_ids"], "of_token"),
        _node("Gather", ["segments", "token_type_ids"], "is_passage"),
        _node("Mul", ["of_token", "is_passage"], "counted"),
        _node("ReduceSum", ["counted"], "logits"),
    ]
    graph = _message(
        *((1, node) for node in nodes),
        (2, "tiny"),
        (5, _tensor("weights", weights)),
        (5, _tensor("segments", [0, 1])),
        *((11, _port(name, _INT64)) for name in ("input_ids", "attention_mask", "token_type_ids")),
        (12, _port("logits", _FLOAT)),
    )
    return _message((1, 8), (7, graph), (8, _message((2, 13))))


def _node(operation, inputs, output):
    return _message(*((1, name) for name in inputs), (2, output), (4, operation))


def _tensor(name, values):
    return _message(
        (1, len(values)), (2, _FLOAT), (8, name), (9, np.array(values, "<f4").tobytes())
    )


def _port(name, kind):
    return _message((1, name), (2, _message((1, _message((1, kind))))))


def _message(*fields):
    """Protobuf's wire format, which spares the tests a dependency on the onnx package."""
    data = b""
    for number, value in fields:
        if isinstance(value, int):
            data += _varint(number << 3) + _varint(value)
        else:
            content = value.encode() if isinstance(value, str) else value
            data += _varint(number << 3 | 2) + _varint(len(content)) + content
    return data


def _varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)
