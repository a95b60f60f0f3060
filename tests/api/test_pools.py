import asyncio
import threading
from contextlib import closing
from functools import partial

from rearview_server.api.pools import Pool


def test_namespaces_take_turns_and_a_crowd_of_streams_gets_no_call_refused():
    order, go = [], threading.Event()

    async def scenario():
        with closing(Pool("test", 2)) as pool:
            jobs = [pool.run(name, go.wait) for name in ("busy", "third")]
            jobs += [pool.run("busy", partial(order.append, "stream")) for _ in range(100)]
            await asyncio.sleep(0.01)
            try:
                jobs.append(pool.run("busy", partial(order.append, "call"), 0.001))
                jobs.append(pool.run("quiet", partial(order.append, "quiet"), 0.001))
            finally:
                go.set()
            await asyncio.gather(*jobs)

    asyncio.run(scenario())
    assert order.index("quiet") < order.index("call")
    assert order.count("stream") == 100
