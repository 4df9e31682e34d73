import pytest
from support.harness import hiding


@pytest.fixture(params=["libunwind", "libgcc"])
def unwinder(request):
    """The variables for a machine with libunwind, and for one without."""
    return {} if request.param == "libunwind" else hiding("libunwind")
