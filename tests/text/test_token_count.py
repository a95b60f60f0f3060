import pytest

from rearview_server.text.token_count import estimate_tokens


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("", 0),
        (" ", 1),
        ("a", 1),
        ("the cat sat down", 4),
        ("今天喂猫", 4),
        ("123456", 3),
        ("😀", 2),
    ],
)
def test_the_estimate_follows_the_kind_of_character(text: str, tokens: int) -> None:
    assert estimate_tokens(text) == tokens
