"""A marked test whose peak is lower than an earlier test's, and lies in PyTorch's cache."""

import pytest
import torch


def test_earlier():
    torch.empty(1 << 30, dtype=torch.uint8, device="cuda")


@pytest.mark.memtrack_limit("100MiB")
def test_over():
    torch.cuda.reset_peak_memory_stats()
    big = torch.empty(96 << 20, dtype=torch.uint8, device="cuda")  # big
    small = torch.empty(32 << 20, dtype=torch.uint8, device="cuda")  # small
    del big, small
    assert torch.cuda.max_memory_allocated() == 128 << 20


if __name__ == "__main__":
    raise SystemExit(pytest.main(["-p", "memtrack.pytest_plugin", "--noconftest", __file__]))
