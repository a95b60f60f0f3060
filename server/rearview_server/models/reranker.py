"""A cross-encoder, loaded on first use."""


class Reranker:
    def __init__(self, model: str) -> None:
        self.name = model

    def close(self) -> None:
        pass
