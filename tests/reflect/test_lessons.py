import json
import random

import pytest

from rearview.v1.memory_pb2 import ROLE_ASSISTANT, ROLE_TOOL, ROLE_USER, Experience, Memory
from rearview_server.reflect.rules.lessons import find_lessons
from rearview_server.text.token_count import estimate_tokens
from rearview_server.write.experiences import experience_factors, experience_text

ROLES = {"U": ROLE_USER, "A": ROLE_ASSISTANT, "T": ROLE_TOOL, "-": None}

SHELL = [
    "U The thumbnail service fails on every upload since this morning. Can you look?",
    "A $ journalctl -u thumbs -n 5",
    "T starting worker\nOSError: No space left on device",
    "A I'll delete the old archives to free some space.\n$ rm /var/archive/*.tgz",
    "T removed 14 files",
    "A $ curl -F f=@a.png localhost/upload",
    "T OSError: No space left on device",
    "A That didn't help. Let me check the inode usage instead.\n$ df -i /var",
    "T /dev/sdb1 655360 655360 0 100% /var",
    "A The root cause is that millions of tiny session files used up the inodes.",
    "A I'll remove the session files and add a nightly cleanup.\n$ rm -r /var/sessions/old",
    "T ok",
    "A Uploads work again, all good. Next time check df -i as well as df -h.",
]
JSON_CALLS = [
    "U 订单接口从昨晚开始频繁超时，帮我排查一下。",
    'A {"name": "shell", "arguments": {"cmd": "tail app.log"}}',
    "T ERROR 获取数据库连接超时",
    "A 先把连接池从20调大到100试试。",
    'A {"name": "set_config", "arguments": {"pool": 100}}',
    "T ok",
    "A 调大连接池没有效果，还是超时。",
    'A {"name": "sql", "arguments": {"q": "show processlist"}}',
    "T 96 rows: Sending data",
    "A 根本原因是上线时漏建了user_id索引，查询全表扫描。",
    "A 我给orders表加上了user_id索引。",
    "T Query OK",
    "A 接口已恢复正常。",
]
CONVERSATION = [
    "U My laptop keeps dropping off the wifi.",
    "A Try restarting the router.",
    "U Did that, no luck.",
    "A Does it happen only on battery?",
    "U Yes, now that you mention it.",
    "A That is because power saving puts the adapter to sleep. Disable power saving for it.",
    "U That worked, thanks!",
]
NARRATION = [
    "The nightly export job crashes with a UnicodeDecodeError.",
    "I tried upgrading pandas, but it made no difference.",
    "It turned out that one supplier sends its files in GBK.",
    "I set the encoding for each supplier, and the job passes now.",
]
LOOKUP = [
    "U What port does the metrics server use?",
    "A $ grep port m.yml",
    "T port: 9102",
    "A 9102.",
]
RENAME = ["U Rename utils.py to paths.py", "A $ git mv utils.py paths.py", "T ok", "A Done."]
RELEASE = [
    "U Please deploy version 2.4 to staging.",
    "A I'll build the image.\n$ docker build -t app:2.4 .",
    "T built",
    "A $ docker push app:2.4",
    "T pushed",
    "A The image is in the registry. Updating the deployment.\n$ kubectl apply -f app.yml",
    "T configured",
    "A Version 2.4 is live on staging.",
]
TYPO = [
    "U The build fails.",
    "A $ npm run build",
    "T Error: cannot find module 'lodahs'",
    "A It fails because of a typo in the import. I corrected it to lodash.",
    "T Build succeeded",
    "A Fixed.",
]


def turns_of(said):
    """Each is a role's initial, a space and the text."""
    return [Memory(id=f"t{n}", role=ROLES[it[0]], text=it[2:]) for n, it in enumerate(said)]


def lesson_of(said):
    (lesson,) = find_lessons(turns_of(said))
    return lesson


@pytest.mark.parametrize(
    ("said", "problem", "solution", "pitfall", "tag"),
    [
        (SHELL, "thumbnail", ["inodes", "session files"], "archives", "disk"),
        (
            [f"- {'Result: ' * (it[0] == 'T')}{it[2:]}" for it in SHELL],
            "thumbnail",
            ["inodes"],
            "archives",
            "disk",
        ),
        (JSON_CALLS, "订单接口", ["全表扫描", "加上了user_id索引"], "连接池", "database"),
        (CONVERSATION, "wifi", ["to sleep", "Disable power saving"], "router", "network"),
        ([f"A {it}" for it in NARRATION], "export", ["GBK", "encoding"], "pandas", "encoding"),
        ([f"- {it}" for it in NARRATION], "export", ["GBK", "encoding"], "pandas", "encoding"),
        (["A " + " ".join(NARRATION)], "export", ["GBK", "encoding"], "pandas", "encoding"),
    ],
)
def test_a_solved_fault_with_a_dead_end_is_worth_keeping(said, problem, solution, pitfall, tag):
    lesson = lesson_of(said)
    experience = lesson.experience
    assert lesson.is_solved and lesson.importance >= 0.6
    assert problem in experience.problem
    assert all(words in experience.solution for words in solution)
    assert pitfall in experience.pitfalls[0] and pitfall not in experience.solution
    assert tag in lesson.tags
    assert lesson.source_ids == [f"t{n}" for n in range(len(said))]


@pytest.mark.parametrize(
    ("said", "guess", "cause", "remedy"),
    [
        (
            [
                "U Labels from the new printer come out half size",
                "A Maybe the template. Switching to the 4x6 one.",
                "T printed, width 2.0in",
                "A $ lpoptions -l",
                "T Resolution: *300dpi",
                "A Our labels are drawn for 150 dpi heads. Sending them at 300.",
                "T printed, width 4.0in",
                "U lovely",
            ],
            "template",
            "150 dpi",
            "at 300",
        ),
        (
            [
                "U 新门店的小票少了最后一行",
                "A 可能是纸张长度，我把它调到200毫米。",
                "T 打印 17 行",
                'A {"tool": "dump_buffer"}',
                "T 末尾 0x1D 0x56",
                "A 切纸指令比最后一行先到打印头。让程序多走两行纸。",
                "T 打印 18 行",
                "U 行",
            ],
            "纸张长度",
            "切纸指令",
            "多走两行",
        ),
    ],
)
def test_a_story_is_read_from_the_order_of_the_work_when_no_word_gives_it_away(
    said, guess, cause, remedy
):
    lesson = lesson_of(said)
    assert lesson.is_solved and lesson.importance >= 0.6
    assert lesson.experience.problem == said[0][2:]
    assert guess in lesson.experience.pitfalls[0]
    assert cause in lesson.experience.solution and remedy in lesson.experience.solution


def test_one_narrator_can_tell_of_two_tasks():
    second = ["Next task: the cron job did not run.", "I added the newline, and it works."]
    lessons = find_lessons(turns_of([f"- {it}" for it in [*NARRATION, *second]]))
    assert [it.source_ids for it in lessons] == [["t0", "t1", "t2", "t3"], ["t4", "t5"]]


def test_symptoms_decisions_and_warnings_are_quoted():
    lesson = lesson_of(SHELL)
    assert lesson.experience.symptoms == ["OSError: No space left on device"]
    assert lesson.experience.decisions == ["Let me check the inode usage instead."]
    assert lesson.experience.pitfalls[-1] == "Next time check df -i as well as df -h."
    assert lesson.reasons == (
        "complexity medium (5 steps), dead ends 1, non-obviousness high, likely recurrence high"
    )


def test_a_cause_that_was_not_obvious_is_worth_keeping_with_no_dead_end():
    lesson = lesson_of([f"A {it}" for it in NARRATION if "pandas" not in it])
    assert lesson.importance >= 0.6 and not lesson.experience.pitfalls


@pytest.mark.parametrize("said", [LOOKUP, RENAME, TYPO, RELEASE])
def test_a_chore_is_solved_and_not_worth_keeping(said):
    lesson = lesson_of(said)
    assert lesson.is_solved and lesson.importance < 0.45


@pytest.mark.parametrize(
    "said",
    [
        SHELL[:9],
        [*SHELL[:9], "A I could not find the cause, so I am escalating."],
        [*CONVERSATION[:-1], "U Thanks, I'll see if that works."],
        [*CONVERSATION, "U Spoke too soon, the wifi still drops."],
        [*JSON_CALLS[:7], "A 暂时没找到原因，先转交给DBA。"],
    ],
)
def test_a_task_that_is_not_confirmed_is_not_solved(said):
    lesson = lesson_of(said)
    assert not lesson.is_solved and lesson.importance < 0.6 and not lesson.experience.solution


@pytest.mark.parametrize(
    "said",
    [
        ["U Hi! Can you suggest a novel?", "A Try Middlemarch.", "U That works, thanks!"],
        ["U I failed my driving test.", "A Try again in spring!", "U I can't wait."],
        ["U I can't sleep.", "A Try reading.", "U It didn't help.", "A Try tea.", "U That worked!"],
        ["U What is a timeout error?", "A It is raised because a call took too long."],
        ["U 最近睡不好，压力很大。", "A 可以试试冥想。", "U 好的，现在好了很多。"],
        [],
    ],
)
def test_a_plain_chat_teaches_nothing(said):
    assert find_lessons(turns_of(said)) == []


def test_each_task_of_a_session_keeps_its_first_turn_as_the_session_grows():
    tasks = [["U Hello!", "A Hi!"], SHELL, ["U Thanks!"], RENAME, JSON_CALLS, CONVERSATION, LOOKUP]
    turns = turns_of([it for task in tasks for it in task])
    firsts = [lesson.source_ids[0] for lesson in find_lessons(turns)]
    assert firsts == ["t2", "t16", "t20", "t33", "t40"]
    for end in range(len(turns)):
        so_far = [lesson.source_ids[0] for lesson in find_lessons(turns[:end])]
        assert so_far == firsts[: len(so_far)]


def test_chat_after_a_task_does_not_change_its_lesson():
    assert lesson_of([*SHELL, "U Thanks!", "A You're welcome.", "U Nice day."]) == lesson_of(SHELL)


def test_a_huge_task_gives_a_small_lesson():
    noise = "the worker still fails because " * 35_000
    said = [f"U {noise}", *SHELL[1:8] * 100, f"T {noise}", "A " + "[{" * 1500, *SHELL[8:]]
    lesson = lesson_of(said)
    assert estimate_tokens(experience_text(lesson.experience)) <= 420
    assert len(lesson.source_ids) == 200
    assert (lesson.source_ids[0], lesson.source_ids[-1]) == ("t0", f"t{len(said) - 1}")


def test_any_order_of_turns_gives_well_formed_lessons():
    rng = random.Random(3)
    pool = [*SHELL, *JSON_CALLS, *CONVERSATION, *TYPO, "T  ", "A ```", 'A {"a": "\\ud800"}']
    lessons = []
    for _ in range(300):
        said = [rng.choice([it[0], "-"]) + it[1:] for it in rng.choices(pool, k=rng.randint(1, 12))]
        lessons += find_lessons(turns_of(said))
    assert lessons
    for lesson in lessons:
        assert lesson.experience.problem and 0 <= lesson.importance <= 1
        assert bool(lesson.experience.solution) == lesson.is_solved


def test_an_experience_is_labelled_in_its_own_language_without_empty_parts():
    english = Experience(problem="Logins fail", solution="Sync the clock", pitfalls=["a", " ", "b"])
    assert experience_text(english) == (
        "Problem: Logins fail\nSolution: Sync the clock\nPitfalls:\n- a\n- b"
    )
    chinese = Experience(problem="登录失败", symptoms=["返回401"], solution="同步时钟")
    assert experience_text(chinese) == "问题：登录失败\n现象：返回401\n解决方案：同步时钟"


def test_a_committed_experience_is_scored_by_the_same_factors():
    chore = Experience(problem="Rename the module", solution="Use git mv")
    plain = Experience(problem="Logins fail", solution="Sync the clock")
    hard = Experience(problem="Logins fail", solution="Sync the clock", pitfalls=["New keys"])
    scores = [experience_factors(it).importance for it in (Experience(), chore, plain, hard)]
    assert scores == sorted(scores) and scores[1] < 0.3 and scores[2] < 0.6 <= scores[3]


KIOSK = ["U The kiosk screen freezes every hour.", "A Lower the brightness.", "U That fixed it!"]
SPEAKER = ["U 音箱总是掉线", "A 把路由器重启一下", "U 可以了，谢谢"]


@pytest.mark.parametrize(
    ("said", "relapse"),
    [
        (KIOSK, ["U It froze again."]),
        (KIOSK, ["U The issue is back."]),
        (KIOSK, ["U And it's back."]),
        (KIOSK, ["U Scratch that. It didn't last."]),
        (
            KIOSK,
            ["A Good!", "U Thanks.", "A Bye!", "U Any lunch tips?", "U The freezes came back."],
        ),
        (SPEAKER, ["U 又掉了"]),
        (SPEAKER, ["A 不客气", "U 白高兴了，老毛病复发"]),
    ],
)
def test_a_fix_that_is_withdrawn_is_a_dead_end_until_another_works(said, relapse):
    fix = said[1][2:]
    lesson = lesson_of([*said, *relapse])
    assert not lesson.is_solved and not lesson.experience.solution
    assert [it.split(" → ")[0] for it in lesson.experience.pitfalls] == [fix]
    lesson = lesson_of([*said, *relapse, "A Replace the power supply.", "U That did it."])
    assert lesson.is_solved and lesson.experience.solution == "Replace the power supply."
    assert lesson.experience.pitfalls[0].startswith(fix)


@pytest.mark.parametrize(
    "afterwards",
    [
        "U Thanks again!",
        "U The screen works again.",
        "U If it freezes again I'll call.",
        "U It hasn't come back.",
        "A Tell me if the problem is back.",
        "U My router is broken again.",
        "U 又能用了",
    ],
)
def test_a_fix_stands_through_what_only_sounds_like_a_relapse(afterwards):
    (lesson,) = find_lessons(turns_of([*KIOSK, afterwards]))
    assert lesson.is_solved and not lesson.experience.pitfalls


CALLS = [
    lambda name, args: {"tool": name, "args": args},
    lambda name, args: [{"type": "tool_use", "id": "u1", "name": name, "input": args}],
    lambda name, args: {
        "role": "assistant",
        "content": None,
        "tool_calls": [{"id": "c1", "function": {"name": name, "arguments": json.dumps(args)}}],
    },
]
RESULTS = [
    ({"ok": True}, {"ok": False}),
    ({"exit_code": 0, "stderr": "warning: invalid locale"}, {"exit_code": 2, "stderr": "no"}),
    ({"status": "success", "error": None}, {"status": "error", "error": {"message": "no"}}),
    ({"is_error": False, "content": "written"}, {"is_error": True, "content": "no"}),
    ({"errors": [], "failed": 0}, {"errors": ["no"], "failed": 1}),
    ({"code": 0, "msg": "成功"}, {"code": 40013, "msg": "no"}),
    ({"content": '{"returncode": 0, "error": ""}'}, {"content": '{"returncode": 1}'}),
]


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize(("good", "bad"), RESULTS)
def test_only_the_tool_call_that_failed_is_a_pitfall(call, good, bad):
    work = [
        (call("shell", {"cmd": "apt install libpq"}), bad),
        (call("editFile", {"path": "Dockerfile", "line": "libpq-dev"}), good),
        (call("edit", {"path": "setup.cfg", "line": "psycopg"}), good),
        (call("read_file", {"path": "db.py"}), {"content": "log.error(e)"}),
        (call("shell", {"cmd": "make image"}), good),
    ]
    lesson = lesson_of(
        [
            "U The image build fails.",
            *(it for ran, got in work for it in (f"A {json.dumps(ran)}", f"T {json.dumps(got)}")),
            "A The slim base has no headers. I added them and the build passes.",
        ]
    )
    assert [it.split(" → ")[0] for it in lesson.experience.pitfalls] == ["`apt install libpq`"]
    assert lesson.is_solved and "libpq-dev" in lesson.experience.solution


def test_a_change_that_gets_past_one_error_to_the_next_is_no_pitfall():
    said = ["U The import job fails with a KeyError.", "A $ sed -i s/Id/id/ map.py", "T ok"]
    said += ["A $ python job.py", "T PermissionError: out.csv", "A $ chmod u+w out.csv", "T ok"]
    assert not lesson_of([*said, "A The job works."]).experience.pitfalls


@pytest.mark.parametrize(
    ("said", "dead_ends"),
    [
        (
            [
                "U My washer won't spin.",
                "A Spread the load evenly.",
                "U It just hums.",
                "A Could you try a rinse cycle?",
                "U Nah.",
                "A Tighten the drive belt.",
                "U It spins now.",
            ],
            ["Spread", "rinse"],
        ),
        (
            [
                "U The site hangs at login.",
                "A Does it load in a private window?",
                "U Hangs there as well.",
                "A Open the proxy settings.",
                "U Done.",
                "A Untick automatic detection.",
                "U I'm in!",
            ],
            ["private window"],
        ),
        (
            ["U 投影仪老是闪", "A 换根线试试", "U 换好了，照样闪", "A 把刷新率调到60", "U 不闪了"],
            ["换根线"],
        ),
    ],
)
def test_advice_that_more_advice_had_to_follow_is_a_dead_end(said, dead_ends):
    lesson = lesson_of(said)
    assert lesson.is_solved and lesson.importance >= 0.6
    assert said[-2][2:] in lesson.experience.solution
    for words, pitfall in zip(dead_ends, lesson.experience.pitfalls, strict=True):
        assert words in pitfall and words not in lesson.experience.solution


@pytest.mark.parametrize(
    "said",
    [
        ["U Which phone is best?", "A Try a Pixel.", "U Nope.", "A Try a Sony.", "U Perfect!"],
        ["U 我的电脑不想要了", "A 试试卖掉", "U 不", "A 那试试送人", "U 可以了"],
    ],
)
def test_turning_down_a_recommendation_is_no_troubleshooting(said):
    assert find_lessons(turns_of(said)) == []
