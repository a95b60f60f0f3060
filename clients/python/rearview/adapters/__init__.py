"""Rearview inside other frameworks. Each module needs the extra of its own name.

langgraph.RearviewStore, langchain.RearviewRetriever and llamaindex.RearviewMemoryBlock all call a
blocking Client, from a worker thread when awaited. So unlike an AsyncClient, one adapter serves
blocking callers and any number of event loops at once.
"""
