"""ListSessions."""

import numpy as np

from rearview.v1.admin_service_pb2 import ListSessionsRequest, ListSessionsResponse, Session
from rearview.v1.memory_pb2 import KIND_TURN
from rearview_server.clock import timestamp_of
from rearview_server.resources import Resources
from rearview_server.storage.keys import pack
from rearview_server.validation.fields import check_name
from rearview_server.validation.page_tokens import Pager


def list_sessions(resources: Resources, request: ListSessionsRequest) -> ListSessionsResponse:
    check_name("namespace", request.namespace)
    pager = Pager(request)
    with resources.namespaces.searching(request.namespace) as views:
        if not views:
            return ListSessionsResponse()
        stored, index = views[0].stored, views[0].index
        numbers = index.sessions.of_row.values
        rows = np.flatnonzero(index.is_live.values & (numbers > 0))
        rows = rows[np.argsort(numbers[rows], kind="stable")]
        _, starts, counts = np.unique(numbers[rows], return_index=True, return_counts=True)
        first_sequences = index.sequence.values[rows[starts]].tolist()

        def described(place: int) -> Session:
            own = rows[starts[place] : starts[place] + counts[place]]
            (first,) = stored.records([first_sequences[place]])
            times = index.event_micros.values[own]
            return Session(
                id=first.memory.session_id,
                memory_count=len(own),
                turn_count=int(np.count_nonzero(index.kind.values[own] == KIND_TURN)),
                start_time=timestamp_of(int(times.min())),
                end_time=timestamp_of(int(times.max())),
            )

        places = ((pack(sequence), place) for place, sequence in enumerate(first_sequences))
        page, token = pager.page(places, described, descending=True)
    return ListSessionsResponse(sessions=page, next_page_token=token, total_size=len(starts))
