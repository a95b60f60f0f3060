"""A LlamaIndex memory block."""

from rearview.adapters._extras import require

require("llama_index.core", extra="llamaindex")

from rearview.adapters.llamaindex._block import RearviewMemoryBlock  # noqa: E402

__all__ = ["RearviewMemoryBlock"]
