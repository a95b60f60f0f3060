"""Runs three short sessions and a Chat against an LLM, and prints what it said and what was kept.

    python scripts/try_llm.py BASE_URL MODEL [MOST_ANSWER_TOKENS]

It starts a temporary server, whose requests pass through a relay that prints each reply. The key,
if the endpoint needs one, is read from REARVIEW_LLM_API_KEY. With MOST_ANSWER_TOKENS the relay
lowers max_tokens, since a small model may repeat itself for minutes.
"""

import json
import os
import sys
import threading
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPSConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from rearview import Client, Memory, RearviewError
from rearview_server.testing import LocalServer

# A small model on one core is slow.
TIMEOUT_SECONDS = 900
MAX_PRINTED = 900
SESSIONS = {
    "english": [
        ("user", "I live in Leeds and I'm allergic to sesame. Can you find me a bakery?"),
        ("assistant", "Crumb Corner on Park Row has sesame-free bread. Shall I order some?"),
        ("user", "Not yet. I prefer rye bread, by the way."),
    ],
    "chinese": [
        ("user", "我在青禾书店上班，不喜欢香菜。帮我订一份午餐。"),
        ("assistant", "好的，已订一份不加香菜的牛肉面，十二点送到。"),
    ],
    "task": [
        ("user", "The nightly export fails with a checksum mismatch."),
        ("assistant", "I restarted the worker, but the export still fails."),
        ("tool", "df: /var/spool is 100% full"),
        ("assistant", "The full disk truncated the file. I cleared /var/spool and ran it again."),
        ("user", "That fixed it, thanks."),
    ],
}
QUESTION = "What am I allergic to?"


class Relay(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if len(sys.argv) > 3 and "max_tokens" in request:
            request["max_tokens"] = min(request["max_tokens"], int(sys.argv[3]))
        body = json.dumps(request, ensure_ascii=False).encode()
        target = urlsplit(sys.argv[1])
        connect = HTTPSConnection if target.scheme == "https" else HTTPConnection
        names = ("Content-Type", "Authorization")
        headers = {name: self.headers[name] for name in names if name in self.headers}
        with closing(connect(target.netloc, timeout=TIMEOUT_SECONDS)) as connection:
            connection.request("POST", target.path.rstrip("/") + self.path, body, headers)
            response = connection.getresponse()
            reply = response.read()
        print_exchange(request, response.status, reply)
        self.send_response(response.status)
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, format: str, *args: object) -> None:
        pass


def print_exchange(request: dict, status: int, reply: bytes) -> None:
    options = [name for name in request if name not in ("model", "messages", "response_format")]
    options += [request["response_format"]["type"]] if "response_format" in request else []
    text, ending = reply.decode(errors="replace"), ""
    with suppress(ValueError, LookupError, TypeError):
        choice = json.loads(reply)["choices"][0]
        text, ending = choice["message"]["content"] or "", choice["finish_reason"]
    print(f"> {len(request['messages'])} messages, {', '.join(options)}")
    print(f"< {status} {ending}: {on_one_line(text)}")


def on_one_line(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= MAX_PRINTED else f"{line[:MAX_PRINTED]} […]"


def reflect(client: Client, session_id: str) -> None:
    print(f"\n== {session_id}")
    turns = [Memory(text, role=role) for role, text in SESSIONS[session_id]]
    client.write(turns, kind="turn", session_id=session_id)
    job = client.reflect(session_id)
    print(f"job {job.state}, {job.tokens_used} tokens. {job.error or ''}")
    for memory in job.memories:
        print(f"  {memory.kind} by {memory.reflector}: {on_one_line(memory.text)}")
    for passed in job.passed_over:
        print(f"  passed over: {passed.reason}")


def main() -> None:
    relay = ThreadingHTTPServer(("127.0.0.1", 0), Relay)
    threading.Thread(target=relay.serve_forever, daemon=True).start()
    flags = ["--llm-base-url", f"http://127.0.0.1:{relay.server_port}", "--llm-model", sys.argv[2]]
    flags += ["--llm-timeout-seconds", str(TIMEOUT_SECONDS), "--llm-max-attempts", "1"]
    key = {name: value for name, value in os.environ.items() if name == "REARVIEW_LLM_API_KEY"}
    with (
        LocalServer(None, *flags, env=key) as server,
        Client(server.address, "trial", timeout=3 * TIMEOUT_SECONDS) as client,
    ):
        for session_id in SESSIONS:
            reflect(client, session_id)
        print(f"\n== chat: {QUESTION}")
        try:
            print(on_one_line(client.chat(QUESTION, max_answer_tokens=80).text))
        except RearviewError as error:
            print(f"failed: {error}")
        print(f"\n{client.get_namespace().llm_usage}")


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    main()
