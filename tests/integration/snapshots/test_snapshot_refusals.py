"""A snapshot is data. What is not, or is too large, is refused under a cap on memory."""

import os
import pickle
import resource

import pytest
from support.harness import VARIANT, GiB, MiB
from support.snapshots import busy, entry, segment
from support.traces import memtrack

START = b"\x80\4"


def refusal(path, cap=128 * MiB):
    def limit():
        if not VARIANT:  # a sanitizer or an emulator reserves far more
            resource.setrlimit(resource.RLIMIT_AS, (cap, cap))

    done = memtrack("report", path, preexec_fn=limit)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1), done.stderr
    return done.stderr


@pytest.mark.parametrize("protocol", range(6))
def test_a_global_is_named_and_not_run(save, tmp_path, protocol):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    assert "the global posix.mkdir" in refusal(save(MakesAFolder(), protocol=protocol))
    inside = refusal(save({**busy(), "more": MakesAFolder()}, protocol=protocol))
    assert ("posix.mkdir" if protocol > 1 else "protocol 0 or 1") in inside
    assert not (tmp_path / "made").exists()


def test_other_ways_to_a_global(save):
    for code in b"(ia\nb\n", b"\x82\1", b"NQ", b"Pid\n", b"NNR", b"NNb", b"NN\x81", b"(No":
        assert "global" in refusal(save(START + code + b"."))


def segments_that_share_blocks():
    blocks = [{"size": 512}] * 3000
    return [{"blocks": blocks}] * 3000


CASES = {
    "marks": (lambda: START + b"(" * MiB, "limit on nesting"),
    "lists": (lambda: START + b"]" * (16 * MiB), "limit on nesting"),
    "65 lists": (lambda: START + b"]" * 66 + b"a" * 65 + b".", "limit on nesting"),
    "tuples": (lambda: START + b"N" + b"\x85" * MiB, "limit on nesting"),
    "dictionaries": (lambda: START + b"}N" * 100 + b"N" + b"s" * 100 + b".", "limit on nesting"),
    "string": (lambda: START + b"\x8d" + (1 << 60).to_bytes(8, "little"), "limit on size"),
    "number": (lambda: START + b"\x8b\xff\xff\xff\x7f", "limit on size"),
    "memo": (lambda: START + b"Nr\xff\xff\xff\x7f.", "memo index"),
    "expansion": (segments_that_share_blocks, "more entries than it has bytes"),
    "huge size": (lambda: [segment(0, 1 << 50)], "limit of 16 TiB"),
    "negative size": (lambda: {"device_traces": [[entry("alloc", 0, -1)]]}, "negative"),
    "device": (lambda: [segment(0, 512, device=1 << 40)], "device's number"),
    "wrong type": (lambda: {"device_traces": [[entry("alloc", 0, "1")]]}, "wrong type"),
    "no list": (lambda: {"segments": 3}, "segments are no list"),
    "another pickle": (lambda: {"epoch": 3}, "not a PyTorch memory snapshot"),
    "an archive": (lambda: b"PK\3\4", "no pickle"),
    "empty": (lambda: b"", "cut short"),
    "no such memo": (lambda: START + b"h\5.", "damaged"),
}


@pytest.mark.parametrize("case", CASES)
def test_the_cause_is_named(save, case):
    make, cause = CASES[case]
    assert cause in refusal(save(make()))


def test_a_file_that_is_too_large(save):
    path = save(START)
    os.truncate(path, 8 * GiB + 1)
    assert "8 GiB" in refusal(path)


def test_the_limit_on_memory(save):
    path = save(START + b"N" * (32 * MiB))
    assert "the file's size plus 256 MiB" in refusal(path, cap=GiB)
    assert VARIANT or "out of memory" in refusal(path)


def test_cut_short_anywhere(save):
    data = pickle.dumps(busy())
    for length in [*range(1, len(data), 37), len(data) - 1]:
        assert "cut short" in refusal(save(data[:length]))
