import asyncio
import json

import pytest
from langchain_core.language_models import ParrotFakeChatModel
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate, PromptTemplate
from langchain_core.runnables import ConfigurableField, RunnablePassthrough
from langchain_core.tools import create_retriever_tool

from rearview import AsyncClient, EntityQuery, Filter, KeywordQuery, Memory, VectorQuery
from rearview.adapters.langchain import RearviewRetriever


@pytest.fixture
def retriever(client, namespace):
    home = Memory("I live in Berlin", id="home", kind="turn", role="user", speaker="Alice")
    order = Memory("订单 ZX-4417 还没有到", id="order", tags="shop", metadata={"score": 120})
    client.write([home, order, Memory("I play the cello", id="cello", entities="orchestra")])
    client.write("I live in Lima", id="lima", namespace=f"{namespace}/bob")
    return RearviewRetriever(client=client, k=1)


def ids(documents):
    return [document.id for document in documents]


def test_a_document_has_the_hit_in_plain_json(client, retriever, namespace):
    [home] = retriever.invoke("Where do I live?", explain=True)
    [hit] = client.search("Where do I live?", limit=1)
    assert (home.id, home.page_content) == ("home", "I live in Berlin")
    assert repr(json.loads(json.dumps(home.metadata))) == repr(home.metadata)
    assert home.metadata["score"] == pytest.approx(hit.score)
    assert sum(signal["share"] for signal in home.metadata["signals"]) == pytest.approx(hit.score)
    wanted = {"namespace": namespace, "kind": "turn", "role": "user", "speaker": "Alice"}
    assert home.metadata.items() >= wanted.items()
    [order] = retriever.invoke("订单")
    assert (order.metadata["metadata"], order.metadata["tags"]) == ({"score": 120}, ["shop"])


def test_settings_apply_and_a_call_overrides_them_for_itself_alone(client, retriever, namespace):
    bob = f"{namespace}/bob"
    assert ids(retriever.invoke("live", namespace=bob)) == ["lima"]
    assert set(ids(retriever.invoke("live", k=2, shared_namespaces=[bob]))) == {"home", "lima"}
    assert ids(retriever.invoke("live", filter={"score": 120}, verbose=False)) == ["order"]
    assert ids(retriever.invoke("live")) == ["home"]
    narrow = RearviewRetriever(
        client=client,
        namespace=bob,
        shared_namespaces=namespace,
        filter=Filter(tags_none="shop"),
        search_kwargs={"peek": True},
    )
    assert set(ids(narrow.invoke("live"))) == {"home", "lima", "cello"}
    assert client.get("cello").usage.use_count == 0


def test_the_weights_of_sub_queries_decide(client, retriever):
    def plan(weight):
        entity = EntityQuery("orchestra", weight=weight)
        return lambda text: [VectorQuery(text), KeywordQuery(text), entity]

    weighted = RearviewRetriever(client=client, k=1, queries=plan(9))
    assert ids(weighted.invoke("Berlin")) == ["cello"]
    assert ids(weighted.invoke("Berlin", queries=plan(0.1))) == ["home"]


def test_it_feeds_a_chain_blocking_and_from_one_event_loop_after_another(retriever):
    prompt = ChatPromptTemplate.from_template("{memory} {question}")
    recall = retriever | (lambda documents: documents[0].page_content)
    inputs = {"memory": recall, "question": RunnablePassthrough()}
    chain = inputs | prompt | ParrotFakeChatModel() | StrOutputParser()
    assert chain.invoke("Where do I live?") == "I live in Berlin Where do I live?"
    for _ in range(2):
        answers = asyncio.run(chain.abatch(["cello?", "订单？"]))
        assert answers == ["I play the cello cello?", "订单 ZX-4417 还没有到 订单？"]


def test_as_a_tool_it_takes_each_runs_namespace_from_the_config(retriever, namespace):
    by_user = retriever.configurable_fields(namespace=ConfigurableField(id="user"))
    prompt = PromptTemplate.from_template("{id}: {page_content}")
    tool = create_retriever_tool(by_user, "recall", "Recalls.", document_prompt=prompt)
    bob = {"configurable": {"user": f"{namespace}/bob"}}
    assert tool.invoke({"query": "live"}) == "home: I live in Berlin"
    assert tool.invoke({"query": "live"}, bob) == "lima: I live in Lima"
    assert asyncio.run(tool.ainvoke({"query": "live"}, bob)) == "lima: I live in Lima"
    assert tool.invoke({"query": " "}) == ""


@pytest.mark.parametrize(
    "override", [{"namespace": None}, {"namespace": ""}, {"namespce": "bob"}, {"k": 0}]
)
def test_a_bad_override_is_named_and_never_falls_back(client, override):
    with pytest.raises((ValueError, TypeError), match=next(iter(override))):
        asyncio.run(RearviewRetriever(client=client).ainvoke("live", **override))


@pytest.mark.parametrize("setting", [{"namespce": "bob"}, {"client": AsyncClient()}, {"k": 0}])
def test_a_bad_setting_is_named(setting):
    with pytest.raises(ValueError, match=f"\n{next(iter(setting))}\n"):
        RearviewRetriever(**setting)


def test_a_weakened_search_is_logged_once(client, retriever, caplog):
    client.archive("cello")
    for _ in range(2):
        assert "cello" not in ids(retriever.invoke("cello"))
    [warning] = caplog.messages
    assert "archived" in warning


def test_a_missing_user_does_not_fall_back_on_another_namespace(retriever):
    by_user = retriever.configurable_fields(
        namespace=ConfigurableField(id="user"), k=ConfigurableField(id="k")
    )
    assert ids(by_user.invoke("Where do I live?", {"configurable": {"k": 1}})) == ["home"]
    for missing in (None, ""):
        with pytest.raises(ValueError, match="namespace"):
            by_user.invoke("Where do I live?", {"configurable": {"user": missing}})
