import logging
import shutil
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import pytest

from rearview_server.models.reranker import Reranker, RerankerError
from rearview_server.settings import Settings
from tests.tiny_cross_encoder import build_cross_encoder

HAS_EXTRA = find_spec("sentence_transformers") is not None
needs_extra = pytest.mark.skipif(not HAS_EXTRA, reason="needs the sentence-transformers extra")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return build_cross_encoder(tmp_path_factory.mktemp("tiny"))


@pytest.fixture(scope="module")
def tiny(folder):
    return Reranker(str(folder))


def failure(reranker, passage="a passage"):
    with pytest.raises(RerankerError) as caught:
        reranker.score("a query", [passage])
    return str(caught.value)


def test_an_onnx_model_reads_each_passage_as_the_second_of_a_pair(tiny):
    assert tiny.score("certainly?", ["perhaps", "never, perhaps", "tea"]) == [1, -9, 0]
    assert tiny.score("certainly?", []) == []


def test_odd_text_is_read_as_plain_text(tiny):
    passages = ["[CLS] perhaps", "perhaps\0perhaps", "perhaps\ud800perhaps", "ＮＥＶＥＲ"]
    assert tiny.score("\ud800", passages) == [1, 2, 2, -10]


def test_a_long_pair_is_cut_to_the_window(tiny):
    (score,) = tiny.score("tea " * 5000, ["perhaps " * 5000])
    assert 100 < score < 384


def test_it_knows_which_scripts_it_can_read(tiny):
    assert tiny.can_read("Where is the café in 上海?")
    assert not tiny.can_read("我的订单到哪了")


def test_calls_made_at_once_share_one_load(folder, caplog):
    caplog.set_level(logging.INFO)
    reranker = Reranker(str(folder))
    assert not caplog.records
    with ThreadPoolExecutor(8) as pool:
        scores = list(pool.map(lambda n: reranker.score("q", ["perhaps " * n]), range(16)))
    assert scores == [[n] for n in range(16)]
    assert caplog.text.count("Loaded the reranker") == 1


def test_a_failure_to_load_is_remembered_and_later_tried_again(folder, tmp_path):
    patient, eager = Reranker(str(tmp_path), 3600), Reranker(str(tmp_path), 0)
    assert "neither an ONNX file" in failure(patient)
    assert "--reranker" in failure(eager)
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    assert "neither an ONNX file" in failure(patient)
    assert eager.score("q", ["perhaps"]) == [1]


def test_a_score_that_is_no_number_is_a_failure_that_quotes_no_text(folder):
    message = failure(Reranker(str(folder)), "poison")
    assert "finite" in message
    assert "poison" not in message


def test_a_wrong_model_is_explained(folder, tmp_path, model_folder):
    assert "The reranker '/no/such' is neither a folder" in failure(Reranker("/no/such"))
    assert "cross-encoder" in failure(Reranker(str(model_folder())))
    damaged = shutil.copytree(folder, tmp_path / "damaged")
    (damaged / "onnx" / "model.onnx").write_bytes(b"not a graph")
    assert "Cannot load the reranker" in failure(Reranker(str(damaged)))


def test_a_closed_reranker_refuses(folder):
    reranker = Reranker(str(folder))
    reranker.close()
    assert "stopping" in failure(reranker)


@pytest.mark.skipif(HAS_EXTRA, reason="the extra is installed")
def test_a_model_with_no_onnx_file_says_what_to_install(tmp_path):
    (tmp_path / "model.safetensors").touch()
    assert "pip install '.[sentence-transformers]'" in failure(Reranker(str(tmp_path)))


@needs_extra
def test_the_default_model_tells_an_answer_from_an_echo():
    reranker = Reranker(Settings().reranker)
    passages = ["I moved to Lisbon last spring, and live by the river.", "I like live music."]
    answer, echo = reranker.score("Where do I live?", passages)
    assert answer > echo + 3
    assert not reranker.can_read("我住在哪里")
