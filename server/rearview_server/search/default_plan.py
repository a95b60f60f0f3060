from rearview.v1.search_pb2 import SubQuery
from rearview_server.search.weighted_plan import WeightedPlan


class DefaultPlan(WeightedPlan):
    def __init__(self, q, ref, tz, e):
        super().__init__(
            [SubQuery(type=2, text=q)]
            + (
                [SubQuery(type=1, text=q)]
                if all(i.embedder != "caller" for i in e.namespaces)
                else []
            ),
            e,
        )
