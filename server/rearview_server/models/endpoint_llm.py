"""An LLM at an OpenAI-compatible endpoint."""

from rearview_server.models.llm import Completion, LlmError, Prompt


class EndpointLlm:
    def __init__(
        self, base_url: str, model: str, api_key: str, timeout_seconds: float, concurrency: int
    ) -> None:
        pass

    def complete(self, prompt: Prompt) -> Completion:
        raise LlmError("not written yet")

    def close(self) -> None:
        pass
