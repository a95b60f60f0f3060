"""The client of Rearview, a memory server for LLM agents.

import rearview

client = rearview.Client()
client.write("I live in Berlin")
print(client.search("where do I live?")[0].text)
"""

from rearview._async_client import AsyncClient
from rearview._client import Client
from rearview._enums import JobState, Kind, Op, Outcome, Role, State, VectorSource
from rearview._errors import (
    AbortedError,
    AlreadyExistsError,
    DeadlineExceededError,
    FailedPreconditionError,
    InternalError,
    InvalidArgumentError,
    NotFoundError,
    RearviewError,
    ResourceExhaustedError,
    UnavailableError,
)
from rearview._memory import Claim, DateRange, EntityLink, Experience, Memory, StoredMemory
from rearview._paging import AsyncPager, Pager
from rearview._queries import Condition, EntityQuery, Filter, KeywordQuery, SubQuery, VectorQuery
from rearview._results import (
    Conflict,
    DeleteNamespaceResult,
    DeleteResult,
    Hit,
    Job,
    Namespace,
    NamespaceSettings,
    Page,
    PassedOver,
    SearchResult,
    Signal,
    UpdateResult,
    WriteItem,
    WriteResult,
)

__all__ = [
    "AbortedError",
    "AlreadyExistsError",
    "AsyncClient",
    "AsyncPager",
    "Claim",
    "Client",
    "Condition",
    "Conflict",
    "DateRange",
    "DeadlineExceededError",
    "DeleteNamespaceResult",
    "DeleteResult",
    "EntityLink",
    "EntityQuery",
    "Experience",
    "FailedPreconditionError",
    "Filter",
    "Hit",
    "InternalError",
    "InvalidArgumentError",
    "Job",
    "JobState",
    "KeywordQuery",
    "Kind",
    "Memory",
    "Namespace",
    "NamespaceSettings",
    "NotFoundError",
    "Op",
    "Outcome",
    "Page",
    "Pager",
    "PassedOver",
    "RearviewError",
    "ResourceExhaustedError",
    "Role",
    "SearchResult",
    "Signal",
    "State",
    "StoredMemory",
    "SubQuery",
    "UnavailableError",
    "UpdateResult",
    "VectorQuery",
    "VectorSource",
    "WriteItem",
    "WriteResult",
]

# Tracebacks and pickles then name the public path, and the private modules stay free to move.
for _name in __all__:
    if isinstance(_export := globals()[_name], type):
        _export.__module__ = __name__
