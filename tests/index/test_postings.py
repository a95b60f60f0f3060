from collections import defaultdict

import numpy as np

from rearview_server.index import postings, segments
from rearview_server.index.postings import Postings


def test_postings_are_all_found_through_any_order_of_additions_and_merges(monkeypatch):
    monkeypatch.setattr(postings, "_SMALL_SEGMENT", 20)
    monkeypatch.setattr(postings, "_MOST_MERGED_BY_A_WRITE", 200)
    monkeypatch.setattr(postings, "_MOST_MERGED", 2000)
    monkeypatch.setattr(segments, "_POSTINGS_PER_STEP", 16)
    chance, table, model = np.random.default_rng(3), Postings(np.uint16), defaultdict(list)
    document, overdue = 0, []
    for _ in range(120):
        added = []
        for _ in range(chance.integers(1, 30)):
            document += 1
            keys = {2**63 + key for key in chance.zipf(1.4, 4).tolist()}
            added += [(key, document, chance.integers(1000)) for key in keys]
        table.segments = table.plus(*np.array(added, np.uint64).T)
        for key, *posting in added:
            model[key].append(tuple(posting))
        # As the background does it: a merge may have been overtaken by the time that it lands.
        if overdue:
            table.replace(overdue, segments.merged(overdue))
        overdue = table.due_for_merge()

        keys = [2**63 + 1, 7, *list(model)[-3:]]
        some = np.sort(chance.choice(document + 5, 5, replace=False)).astype(np.int32)
        lists = table.lists(np.array(keys, np.uint64))
        every = [(n, *posting) for n, key in enumerate(keys) for posting in model.get(key, ())]
        assert sorted(zip(*lists.whole(), strict=True)) == every
        assert sorted(zip(*lists.among(some), strict=True)) == [it for it in every if it[1] in some]
    assert 2 < len(table.segments) < 12
