import io
import sys

import pytest

from foldframe import progress
from tests.audit.clinic import clinic


@pytest.mark.parametrize("is_terminal", [True, False])
def test_a_long_audit_shows_a_bar_in_a_terminal_and_none_in_a_log(make, monkeypatch, is_terminal):
    stream = io.StringIO()
    stream.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    str(make(clinic()).cv.holdout().cv.audit())
    shown = stream.getvalue()
    assert ("Auditing" in shown, "Trying splits" in shown, bool(shown)) == (is_terminal,) * 3
    with progress.without_bars():
        str(make(clinic()).cv.holdout().cv.audit())
    assert stream.getvalue() == shown
