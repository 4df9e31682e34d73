"""Tests for the plugin to judge by what they keep."""

import unittest

import pytest
import torch

tidy = pytest.mark.memtrack_limit(kept=0)
CACHE, LOG = {}, []


def megabytes(count):
    return torch.empty(count << 20, dtype=torch.uint8, device="cuda")


EARLY = megabytes(1)  # as a plugin, this comes before tracking can start


@pytest.fixture(scope="module")
def shared():
    return megabytes(3)


@pytest.fixture
def model():
    return torch.nn.Linear(512, 512).cuda()


@tidy
def test_leaks():
    CACHE["last"] = megabytes(6)


@pytest.mark.memtrack_limit("1GiB", kept=0)
def test_gradients_go_with_a_fixture_and_workspaces_do_not_count(model, shared):
    model(torch.ones(8, 512, device="cuda")).sum().backward()


@tidy
def test_a_dead_cycle():
    cycle = [megabytes(2)]
    cycle.append(cycle)


@pytest.mark.memtrack_limit(kept="2MiB")
def test_within_its_allowance():
    LOG.append(megabytes(2))


@pytest.mark.memtrack_limit(kept="2MiB")
def test_over_its_allowance():
    LOG[:] = [megabytes(4)]


@tidy
def test_fails_by_itself():
    tensor = megabytes(1)
    assert not tensor.is_cuda


@tidy
def test_after_a_failure():
    megabytes(1)


@tidy
@pytest.mark.xfail(strict=True)
def test_a_known_leak():
    LOG.append(megabytes(1))


@tidy
@pytest.mark.xfail(False, reason="not here")
def test_a_leak_elsewhere(model):
    model(torch.ones(8, 512, device="cuda")).sum().backward()


@tidy
class TestInAClass:
    def test_attributes_do_not_count(self):
        self.batch = megabytes(5)


def test_unmarked():
    LOG.append(megabytes(1))


@tidy
class TestInUnittest(unittest.TestCase):
    def setUp(self):
        self.batch = megabytes(5)

    def test_attributes_go_with_the_case(self):
        self.assertTrue(self.batch.is_cuda)
