import pytest
from frameworks import CuPy, StandIn, Torch
from hypothesis import HealthCheck, settings

settings.register_profile(
    "onchip", deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("onchip")


@pytest.fixture(scope="session", params=[Torch, CuPy], ids=["torch", "cupy"])
def gpu(request):
    """Each framework in turn. The test is skipped without it, or without a GPU."""
    return request.param()


@pytest.fixture(params=[Torch, CuPy, StandIn], ids=["torch", "cupy", "stand-in"])
def anywhere(request, monkeypatch):
    """The same, and a stand-in for calls that raise before they reach the GPU."""
    return StandIn(monkeypatch) if request.param is StandIn else request.param()
