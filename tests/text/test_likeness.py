import random

import pytest

from rearview_server.text.likeness import gist_of, is_same_problem, is_same_solution


def pairs(table):
    return [tuple(line.split(" | ")) for line in table.strip().splitlines()]


NEAR_DUPLICATES = pairs("""
I like green tea. | i like   green tea
I LIKE GREEN TEA!!! | I like green tea
I really love green tea! | I enjoy green tea
The user likes jazz | User loves jazz.
I'm a nurse | I am a nurse.
I don't like olives | I do not like olives
I don’t like olives | I really dont like olives
She doesn't eat pork | she does not eat pork
I can't swim | I cannot swim
It's a very quiet street | It is a quiet street
Well, I just moved to Porto. | I moved to Porto
A dog bit me | The dog bit me
My favourite colour is grey | my favorite color is gray
I like tea,coffee and milk | I like tea, coffee, and milk
He is a well-known author | He is a well known author
Meet in room 12. | meet in Room 12
Call at 3 PM | call at 3 pm
Ｉ ｌｉｋｅ ｔｅａ | I like tea
Is it open?? | is it open?
我喜欢喝绿茶。 | 我真的很喜欢喝绿茶啊！
我非常喜欢爬山 | 我 喜欢 爬山
我爱吃火锅 | 我特别喜欢吃火锅呀
嗯，我住在苏州 | 我住在苏州。
我很不喜欢香菜 | 我不喜欢香菜哦
会议室是１２号 | 会议室是 12 号
我用Python，也用Ruby | 我用 Python, 也用 ruby
""")
DIFFERENT = pairs("""
I like olives | I don't like olives
It is not just cheap | It is not cheap
It is not very hot | It is not hot
No, smoking is allowed | No smoking is allowed
seat 14 | seat 41
It is -5 outside | It is 5 outside
It costs $5 | It costs €5
It costs 1.5 | It costs 15
It costs 1,500 | It costs 1.500
Take .5 mg | Take 5 mg
Take 5 mg | Take 5 g
The link does 5 MB | The link does 5 Mb
Growth was 5% | Growth was 5
Keep x > 3 | Keep x < 3
I write C | I write C++
I write C# | I write C
We follow plan A | We follow plan
We follow plan a today | We follow plan today
Take the A train | Take the train
My blood is A+ | My blood is A-
I have a few friends | I have few friends
I have a dog | I have dogs
Ana called Ben | Ben called Ana
The flight to Rome | The flight from Rome
Turn it on | Turn it off
I live in Oslo | I lived in Oslo
I can go | I must go
He likes tea | She likes tea
I love you | I like you
I like Apple | I like apple
They told US | They told us
The shop is open | The shop is open?
Dinner was 👍 | Dinner was 👎
Dinner was fine :) | Dinner was fine :(
Set it to very high | Set it to high
It is a just cause | It is a cause
I watched "The Thing" | I watched "Thing"
See /srv/Data | See /srv/data
Call getUser first | Call getuser first
Use git branch -d | Use git branch -D
cd Reports | cd reports
The password is Tulip | The password is tulip
The password is tulip! | The password is tulip
x = a | x = A
Really | Very
我喜欢香菜 | 我不喜欢香菜
这个不是很辣 | 这个不是辣
我很少喝酒 | 我少喝酒
这是非常规操作 | 这是规操作
这幅画是真的 | 这幅画是
不，要加糖 | 不要加糖
我买了十，二号到 | 我买了十二号到
你住在苏州 | 你住在苏州吗
我去酒吧 | 我去酒
我爱你 | 我喜欢你
我吃饭 | 我吃饭了
他喜欢猫 | 她喜欢猫
温度是-5度 | 温度是5度
密码是Abc | 密码是abc
""")


@pytest.mark.parametrize(("one", "other"), NEAR_DUPLICATES)
def test_near_duplicates_share_a_gist(one, other):
    assert gist_of(one) == gist_of(other)


@pytest.mark.parametrize(("one", "other"), DIFFERENT)
def test_texts_that_differ_in_meaning_do_not(one, other):
    assert gist_of(one) != gist_of(other)


def test_no_digit_sign_or_denial_is_ever_lost():
    rng = random.Random(7)
    pieces = [*"0123456789-+$%<>/不没很啊，。.,:!? \n'\"", " not ", " a ", " very ", "tea", "👍"]
    for _ in range(3000):
        text = "".join(rng.choices(pieces, k=rng.randint(1, 12)))
        kept = "0123456789+$%<>/不没👍"
        assert [it for it in gist_of(text) if it in kept] == [it for it in text if it in kept]


def test_huge_texts_are_compared_to_their_last_character():
    text = "very " * 200_000
    assert gist_of(text + "1") != gist_of(text + "2")
    assert is_same_problem(text, text)


@pytest.mark.parametrize(
    ("one", "other"),
    pairs("""
Database connections time out under load | DB connection timeouts under heavy load
The checkout API returns 502 after a deploy | 502 errors from the checkout endpoint since release
Pods cannot resolve internal hostnames | DNS resolution fails for internal hosts in pods
The disk on db-01 is full | db-01 ran out of disk: no space left
The orders page is slow | Orders page takes forever to load, please take a look
数据库连接超时 | 连接数据库时经常超时
订单接口返回502 | 订单接口一直报 502 错误，帮我看看
Redis connection timeout | Redis 连接超时
"""),
)
def test_a_problem_is_known_in_other_words(one, other):
    assert is_same_problem(one, other) and is_same_problem(other, one)


@pytest.mark.parametrize(
    ("one", "other"),
    pairs("""
The checkout API returns 502 after a deploy | The checkout API returns 403 after a deploy
The disk on db-01 is full | The disk on db-02 is full
Cannot reach api.example.com today | Cannot reach mail.example.com today
Redis connections time out under load | MySQL connections time out under load
The login page is slow | The orders page is slow
Large file uploads to the portal time out | Large file downloads from the portal time out
The report worker crashes at night | The report worker is slow at night
订单接口返回502 | 订单接口返回404
登录页面很慢 | 搜索页面很慢
It fails | The build fails
"""),
)
def test_another_code_host_or_fault_is_another_problem(one, other):
    assert not is_same_problem(one, other) and not is_same_problem(other, one)


@pytest.mark.parametrize(
    ("one", "other"),
    pairs("""
Raise the timeout | Increased the timeout.
Bump the connection pool size to 50 | Increase the DB connection pool to 50
Flush the DNS cache | Cleared the DNS cache on the host
Restart nginx | Rebooted the nginx service
调大连接池 | 把连接池扩容
Cause: a burst of traffic. Fix: raise the timeout | Increase the timeout
"""),
)
def test_a_solution_is_known_in_other_words(one, other):
    assert is_same_solution(one, other) and is_same_solution(other, one)


@pytest.mark.parametrize(
    ("one", "other"),
    pairs("""
Raise the timeout | Lower the timeout
Raise the upstream read timeout to 30s | Raise the upstream read timeout to 60s
Enable keepalive on the upstream pool | Disable keepalive on the upstream pool
Restart the queue worker | Do not restart the queue worker
Switch the driver from alpha to beta | Switch the driver from beta to alpha
Raise the timeout | Raise the pool size
Restart the cache server | Clear the cache on the server
调大超时时间 | 调小超时时间
重启数据库 | 给订单表添加索引
"""),
)
def test_another_direction_value_or_action_is_another_solution(one, other):
    assert not is_same_solution(one, other) and not is_same_solution(other, one)
