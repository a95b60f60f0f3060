"""BuildContext."""

from rearview.v1.context_pb2 import BuildContextRequest, BuildContextResponse
from rearview.v1.trace_pb2 import ACTION_BUILD_CONTEXT
from rearview_server.context.checks import check_build_context
from rearview_server.context.gathering import gather
from rearview_server.context.writing import count_as_used, write_out
from rearview_server.index.tracer import Retrieval
from rearview_server.replies import ReplyBudget
from rearview_server.resources import Resources
from rearview_server.text.token_count import estimate_tokens


def build_context(resources: Resources, request: BuildContextRequest) -> BuildContextResponse:
    check_build_context(request, resources.limits)
    gathered = gather(resources, request)
    written = write_out(gathered.layout)
    if not request.peek:
        retrieval = Retrieval(
            request.namespace, ACTION_BUILD_CONTEXT, request.session_id, request.query
        )
        count_as_used(resources, retrieval, written.memories)

    text = written.text
    reply = BuildContextResponse(
        text=text,
        tokens=estimate_tokens(text),
        max_tokens=gathered.layout.max_tokens,
        sections=written.sections,
        warnings=[*written.warnings, *gathered.search_warnings],
    )
    # A token is at most 4 bytes, so even the largest text fits twice, with its sections.
    budget = ReplyBudget()
    if budget.admits(reply):
        reply.memories.extend(filter(budget.admits, (each.message() for each in written.memories)))
        reply.conflicts.extend(filter(budget.admits, gathered.conflicts))
    if len(reply.memories) < len(written.memories) or len(reply.conflicts) < len(
        gathered.conflicts
    ):
        reply.truncated = True
        reply.warnings.append(
            "The reply lists only some of the text's memories and conflicts, to stay under 4 MiB."
        )
    return reply
