"""Pages under test do their slow work in this process, but it must be fit for a worker."""

import cloudpickle
import pytest

from tasksim.dashboard.shell import _computing


@pytest.fixture(autouse=True)
def _work_can_be_copied(monkeypatch):
    """Whatever has a cost is slow on large enough tasks, so it and its result must be copied."""
    fetch = _computing._Cache.fetch

    def checked(cache, computation, progress):
        copied = computation.seconds > 0 and computation.key not in cache
        result = fetch(cache, computation, progress)
        if copied:
            cloudpickle.loads(cloudpickle.dumps((computation.work, result)))
        return result

    monkeypatch.setattr(_computing._Cache, "fetch", checked)
    monkeypatch.setattr(_computing, "run_in_worker", lambda work, progress: work(progress))
