"""Two visitors on one real server."""

import pytest

from tests.browser.driver import serve
from tests.dashboard.visitor import private_files, visitor


@pytest.mark.slow
def test_uploads_are_private_and_a_long_job_blocks_nobody_and_can_be_cancelled():
    with serve() as address, visitor(address, "compare") as owner, visitor(address) as explorer:
        owner.upload(private_files("secret", rows=20_000))
        owner.change("compare.tab", string_value="Will it help")
        owner.change("compare_start", trigger_value=True, until="compare_cancel")
        cancel = dict(owner.widgets)
        explorer.change("swap", trigger_value=True)
        assert "plotly_chart" in explorer.widgets

        owner.widgets = cancel
        owner.change("compare_cancel", trigger_value=True)
        assert "compare_start" in owner.widgets  # the job was still running, and has stopped
        with visitor(address, "compare") as stranger:
            assert "plotly_chart" in stranger.widgets

    assert b"secret" in owner.seen
    assert b"secret" not in explorer.seen + stranger.seen
    assert owner.errors + explorer.errors + stranger.errors == []
