from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rearview_server.text.dates import asks_when, find_dates

TODAY = date(2024, 6, 12)  # A Wednesday


def days(text: str, today: date = TODAY) -> str:
    """The dates found, as "first..last", with the year left out where it is 2024."""
    spans = (dict.fromkeys((found.first, found.last)) for found in find_dates(text, today))
    return " ".join("..".join(str(day).removeprefix("2024-") for day in span) for span in spans)


RELATIVE = {
    "I saw her yesterday": "06-11",
    "Last night was loud": "06-11",
    "the day before yesterday": "06-10",
    "the day after tomorrow": "06-14",
    "this morning and tomorrow": "06-12 06-13",
    "What did I do last week?": "06-03..06-09",
    "the week before last": "05-27..06-02",
    "next month": "07-01..07-31",
    "last year's trip": "2023-01-01..2023-12-31",
    "last quarter": "01-01..03-31",
    "last weekend": "06-08..06-09",
    "this weekend": "06-15..06-16",
    "We hiked this weekend": "06-08..06-09",
    "over the weekend": "06-08..06-09",
    "last summer": "2023-06-01..2023-08-31",
    "last winter": "2023-12-01..02-29",
    "this summer": "06-01..08-31",
    "last Friday": "06-07",
    "last Wednesday": "06-05",
    "last Tues": "06-11",
    "this past Monday": "06-10",
    "next Friday": "06-14",
    "on Friday": "06-07",
    "I'll call on Friday": "06-14",
    "Monday last week": "06-03",
    "next week on Tuesday": "06-18",
    "3 days ago": "06-09",
    "twenty-one days ago": "05-22",
    "a few days ago": "06-07..06-10",
    "two or three days ago": "06-09..06-10",
    "two weeks ago": "05-27..06-02",
    "a couple of months ago": "03-01..04-30",
    "half a year ago": "2023-12-01..2023-12-31",
    "a year and a half ago": "2022-12-01..2022-12-31",
    "five years back": "2019-01-01..2019-12-31",
    "two hours ago": "06-12",
    "It will ship in 3 days": "06-15",
    "the past 10 days": "06-02..06-12",
    "in the last month": "05-12..06-12",
    "the next two weeks": "06-12..06-26",
    "the end of the month": "06-21..06-30",
    "the end of last month": "05-21..05-31",
    "last Christmas": "2023-12-25",
    "昨天去看了牙医": "06-11",
    "前天和大前天": "06-10 06-09",
    "他说明天来": "06-13",
    "今晚": "06-12",
    "上周": "06-03..06-09",
    "上周五": "06-07",
    "上上个星期天": "06-02",
    "下周一": "06-17",
    "这周一直很忙": "06-10..06-16",
    "上周末": "06-08..06-09",
    "周五要去上海": "06-14",
    "上个月": "05-01..05-31",
    "上个月5号": "05-05",
    "上个月底": "05-21..05-31",
    "月初": "06-01..06-10",
    "月底": "06-21..06-30",
    "去年": "2023-01-01..2023-12-31",
    "去年年底": "2023-09-01..2023-12-31",
    "去年夏天": "2023-06-01..2023-08-31",
    "今年上半年": "01-01..06-30",
    "三天前": "06-09",
    "两三天前": "06-09..06-10",
    "前几天": "06-07..06-11",
    "两个月前": "04-01..04-30",
    "半年前": "2023-12-01..2023-12-31",
    "一年半以前": "2022-12-01..2022-12-31",
    "十天后": "06-22",
    "最近三天": "06-09..06-12",
    "过去两周": "05-29..06-12",
}

CALENDAR = {
    "in May 2023": "2023-05-01..2023-05-31",
    "what happened in may": "05-01..05-31",
    "in May I moved": "05-01..05-31",
    "May 4": "05-04",
    "may 4th": "05-04",
    "Sept. 3, 2021": "2021-09-03",
    "May 4,2023": "2023-05-04",
    "4th of May, 2023": "2023-05-04",
    "the twenty-first of March": "03-21",
    "4 May 2023": "2023-05-04",
    "04-May-2023": "2023-05-04",
    "Friday, May 5, 2023": "2023-05-05",
    "May '23": "2023-05-01..2023-05-31",
    "May of last year": "2023-05-01..2023-05-31",
    "last year in early May": "2023-05-01..2023-05-10",
    "in 2022": "2022-01-01..2022-12-31",
    "before 2020": "2020-01-01..2020-12-31",
    "on the 3rd": "06-03",
    "2023-05-04T10:00:00Z": "2023-05-04",
    "2023/5/4": "2023-05-04",
    "25/12/2023 or 12/25/2023": "2023-12-25 2023-12-25",
    "mid-May": "05-11..05-20",
    "late May 2023": "2023-05-21..2023-05-31",
    "the first week of May 2023": "2023-05-01..2023-05-07",
    "the last week of May 2023": "2023-05-25..2023-05-31",
    "the last two weeks of May": "05-18..05-31",
    "the last Friday of May": "05-31",
    "the first weekend of May": "05-04..05-05",
    "the second half of 2023": "2023-07-01..2023-12-31",
    "summer 2022": "2022-06-01..2022-08-31",
    "the summer of 2022": "2022-06-01..2022-08-31",
    "Q3 2023": "2023-07-01..2023-09-30",
    "the week before 9 June 2023": "2023-06-02..2023-06-08",
    "the Friday before 9 June 2023": "2023-06-02",
    "the weekend after May 1, 2023": "2023-05-06..2023-05-07",
    "two days after May 4": "05-06",
    "the week of May 1": "04-29..05-05",
    "5月4日": "05-04",
    "５月４号": "05-04",
    "五月四日": "05-04",
    "十二月三十一号": "2023-12-31",
    "2023年5月": "2023-05-01..2023-05-31",
    "2023 年 5 月 4 日": "2023-05-04",
    "二〇二三年五月四日": "2023-05-04",
    "23年5月": "2023-05-01..2023-05-31",
    "去年5月": "2023-05-01..2023-05-31",
    "5月中旬": "05-11..05-20",
    "5月的第一周": "05-01..05-07",
    "5月4日的前一天": "05-03",
    "5月3日周五": "05-03",
    "于2023-05-04发货": "2023-05-04",
}

RANGES = {
    "between May 4 and June 2, 2023": "2023-05-04..2023-06-02",
    "between 4 and 6 May": "05-04..05-06",
    "May 4-6, 2023": "2023-05-04..2023-05-06",
    "from March to May": "03-01..05-31",
    "from November to February 2023": "2022-11-01..2023-02-28",
    "between 2019 and 2021": "2019-01-01..2021-12-31",
    "2023-05-01 to 2023-05-04": "2023-05-01..2023-05-04",
    "on May 4 and June 2": "05-04 06-02",
    "I spoke yesterday to April": "06-11",
    "5月4日到6日": "05-04..05-06",
    "2023年5月至7月": "2023-05-01..2023-07-31",
    "3到5月": "03-01..05-31",
    "上周一到周三": "06-03..06-05",
}

WITHOUT_A_YEAR = {
    "October 3": "2023-10-03",
    "June 20": "06-20",
    "What did I do on June 20?": "2023-06-20",
    "I will fly on October 3": "10-03",
    "I was there in March. We are going to Rome in October.": "03-01..03-31 10-01..10-31",
    "What was she planning in October?": "2023-10-01..2023-10-31",
    "The meeting is on Friday": "06-14",
    "I booked a table for July 30": "07-30",
    "on 12/25": "2023-12-25",
    "15号要去复诊": "06-15",
    "February 29": "02-29",
    "打算10月3日出发": "10-03",
    "6月20日去了杭州": "2023-06-20",
}

NOT_DATES = [
    "May I ask",
    "this may be it",
    "option 2 may fail",
    "logging in may fail",
    "you may first ask",
    "march on",
    "we march 5 miles",
    "I had lunch with April and June",
    "50,000 years ago",
    "five thousand years ago",
    "order 2023",
    "in 2000 words",
    "after 2024 retries",
    "a budget of 2000",
    "we won 3/15, and are on 24/7",
    "v2023.5.4, version 2023.5.4 and 3.11.2",
    "ZX-2023-05-04",
    "31 February",
    "February 30, 2023",
    "2023-02-31",
    "01/02/2024",
    "recently",
    "every Friday, and on Mondays",
    "my last year of school",
    "our last night there",
    "I read it in two days",
    "on the 5th floor",
    "he sat in the sun",
    "leaves fall in a spring wind",
    "五万年前的壁画",
    "2000年前",
    "一号仓库和3号线",
    "最近怎么样",
    "以前天天跑步，然后天黑了",
    "每周一次，每周五",
    "看一下周围，晚上月亮很圆",
    "五月天的歌",
    "农历五月初五",
    "三个月",
    "2023年2月30日",
    "13月5日",
]


@pytest.mark.parametrize(("text", "expected"), RELATIVE.items())
def test_relative_dates_count_from_today(text: str, expected: str) -> None:
    assert days(text) == expected


@pytest.mark.parametrize(("text", "expected"), CALENDAR.items())
def test_calendar_dates_and_their_parts_are_read(text: str, expected: str) -> None:
    assert days(text) == expected


@pytest.mark.parametrize(("text", "expected"), RANGES.items())
def test_a_range_is_one_mention_whose_ends_share_a_year(text: str, expected: str) -> None:
    assert days(text) == expected


@pytest.mark.parametrize(("text", "expected"), WITHOUT_A_YEAR.items())
def test_a_date_with_no_year_follows_the_tense_and_leans_past(text: str, expected: str) -> None:
    assert days(text) == expected


@pytest.mark.parametrize("text", NOT_DATES)
def test_look_alikes_give_no_date(text: str) -> None:
    assert days(text) == ""


def test_yesterday_can_be_a_leap_day() -> None:
    assert days("昨天", date(2024, 3, 1)) == "02-29"


def test_spans_point_into_the_text_as_given() -> None:
    text = "İﬁ…５月４日, then LAST  WEEK"
    spans = [text[found.start : found.end] for found in find_dates(text, TODAY)]
    assert spans == ["５月４日", "LAST  WEEK"]


PIECES = sorted(
    {word for text in [*RELATIVE, *CALENDAR, *RANGES] for word in (text, *text.split())}
)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    st.lists(st.sampled_from(PIECES), max_size=6),
    st.sampled_from(["", " ", "-", " of ", " to "]),
    st.sampled_from([date.min, date.max, TODAY]),
)
def test_mentions_are_ordered_and_valid_on_any_day(
    pieces: list[str], gap: str, today: date
) -> None:
    text = gap.join(pieces)
    position = 0
    for found in find_dates(text, today):
        assert found.first <= found.last
        assert position <= found.start < found.end <= len(text)
        position = found.end


@pytest.mark.parametrize(
    "text",
    [
        "When did I move?",
        "when alice moved",
        "Do you remember when we met?",
        "In which year was it built?",
        "How long have I had the cat?",
        "How many weeks passed?",
        "我什么时候搬的家",
        "哪天去的",
        "住了多久",
        "会议几点开始？",
    ],
)
def test_questions_about_time_are_recognised(text: str) -> None:
    assert asks_when(text)


@pytest.mark.parametrize(
    "text",
    [
        "What did I play when I was young?",
        "When I was young, what did I play?",
        "How many cats do I have?",
        "whenever",
        "前几天我吃了什么",
        "任何时候都行",
        "",
    ],
)
def test_other_questions_do_not_ask_when(text: str) -> None:
    assert not asks_when(text)
