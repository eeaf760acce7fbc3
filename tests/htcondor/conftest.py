import os
from importlib.util import find_spec

import pytest

from tests.support.needs import lacking


@pytest.fixture(params=["bindings", "tools"])
def client(request, pool, monkeypatch):
    """Each way of asking the module's real pool."""
    if request.param == "tools":
        monkeypatch.setenv("PATH", f"{pool.tools}{os.pathsep}{os.environ['PATH']}")
    elif not find_spec("htcondor2"):
        lacking("the HTCondor bindings are not installed")
    return request.param
