import pytest
from tokenizers import Tokenizer
from tokenizers.models import WordLevel

from rearview_server.models.coverage import ScriptCoverage


@pytest.mark.parametrize("text", ["", "Plain English.", "It’s a café — naïve?", "ＲＥＤＩＳ", "…"])
def test_the_default_model_reads_english(default_embedder, text):
    assert default_embedder.coverage(text) == 1


@pytest.mark.parametrize(
    "text",
    [
        "中国人",
        "订单号12345已发货",
        "Привет, как дела?",
        "안녕하세요",
        "これはペンです",
        "مرحبا",
        "🎉",
    ],
)
def test_the_default_model_does_not_read_what_it_can_only_spell(default_embedder, text):
    assert default_embedder.coverage(text) == 0


def test_mixed_text_is_covered_in_proportion(default_embedder):
    assert 0 < default_embedder.coverage("下周把Redis集群迁到杭州机房") < 0.2
    assert 0.8 < default_embedder.coverage("We move the Redis cluster to 杭州 next week") < 1


def test_a_vocabulary_rich_in_a_script_covers_that_script_alone():
    letters = "абвгдежзиклмн"
    words = [a + b for a in letters for b in letters] + [chr(0x4E00 + n) for n in range(3000)]
    coverage = ScriptCoverage(Tokenizer(WordLevel({w: n for n, w in enumerate(words)}, words[0])))
    assert [coverage.share(text) for text in ("Привет", "你好", "안녕")] == [1, 1, 0]
