from tests.calls import on, turn


def test_sessions_are_listed_the_last_begun_first_with_their_counts_and_times(api):
    api.write(
        turn("a", session="早", **on("2024-03-02")),
        turn("b", session="late", **on("2024-05-01")),
        turn("c", session="早", **on("2024-03-01")),
        {"text": "a note", "session_id": "早", "state": "STATE_ARCHIVED", **on("2024-03-09")},
        "in no session",
    )
    late, early = api.ListSessions().sessions
    assert (late.id, late.memory_count) == ("late", 1)
    assert (early.id, early.memory_count, early.turn_count) == ("早", 3, 2)
    assert (early.start_time.ToDatetime().day, early.end_time.ToDatetime().day) == (1, 9)


def test_paging_misses_none_while_sessions_come_and_go(api):
    api.write(*[turn("hello", session=f"s{number}") for number in range(5)])
    first = api.ListSessions(page_size=2)
    api.write(turn("hello", session="new"))
    api.Delete(filter={"session_id": "s1"})
    second = api.ListSessions(page_size=2, page_token=first.next_page_token)
    assert [it.id for it in (*first.sessions, *second.sessions)] == ["s4", "s3", "s2", "s0"]
    assert (second.next_page_token, second.total_size) == ("", 5)


def test_a_namespace_with_no_sessions_lists_none(api):
    assert api.ListSessions().total_size == 0
    api.write("in no session")
    assert api.ListSessions().total_size == 0
