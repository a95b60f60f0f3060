import http.client

import pytest


@pytest.fixture
def get(server):
    def get(path, **headers):
        connection = http.client.HTTPConnection(server.http_address)
        connection.request("GET", path, headers=headers)
        reply = connection.getresponse()
        reply.body = reply.read()
        connection.close()
        return reply

    return get


@pytest.mark.parametrize(
    ("path", "media_type"),
    [
        ("/", "text/html; charset=utf-8"),
        ("/console/main.js", "text/javascript; charset=utf-8"),
        ("/console/styles/theme.css", "text/css; charset=utf-8"),
        ("/console/icon.svg", "image/svg+xml"),
    ],
)
def test_a_file_has_its_type_and_the_policy_and_is_revalidated(get, path, media_type):
    reply = get(path)
    assert (reply.status, reply.headers["Content-Type"]) == (200, media_type)
    assert reply.headers["X-Content-Type-Options"] == "nosniff"
    assert reply.headers["Cache-Control"] == "no-cache"
    policy = reply.headers["Content-Security-Policy"]
    assert {"default-src 'none'", "frame-ancestors 'none'"} <= set(policy.split("; "))
    assert "unsafe" not in policy
    again = get(path, **{"If-None-Match": reply.headers["ETag"]})
    assert (again.status, again.body) == (304, b"")
    assert get(path, **{"If-None-Match": '"an earlier release"'}).body == reply.body


@pytest.mark.parametrize("name", ["", "missing.js", "styles", "../routes.py", "%2e%2e/routes.py"])
def test_nothing_else_is_served(get, name):
    assert get(f"/console/{name}").status == 404
