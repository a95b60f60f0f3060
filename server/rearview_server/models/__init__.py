"""The models that the server calls."""

import os

# These are read as the libraries load, so they are set before any module here imports one.
# Official onnxruntime builds otherwise report usage to Microsoft.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
# Requests already run in parallel, and the tokenizer's own pool would compete with them.
os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
