from types import SimpleNamespace

import psutil
import pytest

from rearview_server.bench.load.machine import StolenTime, host_warnings


def share_between(monkeypatch, *readings):
    times = (SimpleNamespace(**reading) for reading in readings)
    monkeypatch.setattr(psutil, "cpu_times", lambda: next(times))
    return StolenTime().share()


@pytest.mark.parametrize(("steal", "share", "warnings"), [(60, 0.5, 1), (50.2, 0.02, 0)])
def test_a_busy_host_is_judged_by_the_time_that_had_work(monkeypatch, steal, share, warnings):
    before = {"user": 100, "nice": 5, "system": 10, "idle": 0, "steal": 50}
    after = {"user": 106, "nice": 8, "system": 11, "idle": 900, "steal": steal}
    assert share_between(monkeypatch, before, after) == share
    assert len(host_warnings(share)) == warnings


def test_a_system_that_reports_no_stolen_time_has_none(monkeypatch):
    assert share_between(monkeypatch, {"user": 1, "system": 1}, {"user": 9, "system": 2}) == 0
