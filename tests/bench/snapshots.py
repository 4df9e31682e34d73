"""Writes a large PyTorch snapshot as Python's pickler would, by repeating one step's bytes."""

import random

from support.snapshots import BASE, TORCH, MiB

SEGMENT = 20 * MiB
TENSORS = 4000  # of a step; every other one is small
STEP = b"\xf1\xf2\xf3\x05"  # stands for the upper bytes of a step's times


class Pickler:
    def __init__(self):
        self.memo, self.slots = {}, 0

    def kept(self, code):
        self.slots += 1
        return code + b"\x94"

    def shared(self, key, make):
        if (slot := self.memo.get(key)) is None:
            self.memo[key] = self.slots
            return make()
        return b"h" + bytes([slot]) if slot < 256 else b"j" + slot.to_bytes(4, "little")

    def new_text(self, text):
        return self.kept(b"\x8c" + bytes([len(text)]) + text.encode())

    def value(self, value):
        if isinstance(value, str):
            return self.shared(value, lambda: self.new_text(value))
        if isinstance(value, dict):
            items = (self.value(part) for pair in value.items() for part in pair)
            return self.kept(b"}") + b"(" + b"".join(items) + b"u"
        if isinstance(value, list):
            return self.kept(b"]") + (
                b"(" + b"".join(map(self.value, value)) + b"e" if value else b""
            )
        if isinstance(value, tuple):
            fields = dict(zip(("name", "filename", "line"), value))
            return self.shared(value, lambda: self.value(fields))
        if callable(value):
            return value()
        if value < 1 << 31:
            return b"K" + bytes([value]) if value < 256 else b"J" + value.to_bytes(4, "little")
        return b"\x8a\6" + value.to_bytes(6, "little")


def stack_of(number):
    """About 100 frames, of 1,000 lines."""
    native = [
        (f"at::native::op{(number + i) % 300}(at::Tensor const&)", "??", 0) for i in range(25)
    ]
    layer = [("forward", "/home/me/model.py", number % 1000 + 1)]
    call = [("_call_impl", f"{TORCH}/nn/modules/module.py", 1799)]
    interpreter = [(f"_PyEval_{i}", "Python/ceval.c", 100 + i) for i in range(5)]
    return native + (layer + interpreter + call + interpreter) * 6 + [("<module>", "train.py", 9)]


def write_snapshot(path, kind, size):
    """`kind` is stacks, stackless or oldest. Returns the peaks of reserved and of allocated."""
    pickler, chance = Pickler(), random.Random(1)
    sizes = [chance.randint(1, 16 * MiB if i % 2 else MiB) for i in range(TENSORS)]
    tensors = [(BASE + i * SEGMENT, size, stack_of(i)) for i, size in enumerate(sizes)]

    def entry(action, tensor, microseconds):
        fields = {"action": action, "addr": tensor[0], "size": tensor[1], "stream": 0}
        if kind == "oldest":
            return fields
        fields["time_us"] = lambda: b"\x8a\7" + microseconds.to_bytes(3, "little") + STEP
        fields["compile_context"] = lambda: pickler.new_text("N/A")
        fields["user_metadata"] = ""
        fields["pool_id"] = lambda: pickler.kept(b"K\0K\0\x86")
        return {**fields, "frames": tensor[2] if kind == "stacks" else []}

    def step():
        actions = [("alloc", tensor) for tensor in tensors]
        for tensor in reversed(tensors):
            actions += ("free_requested", tensor), ("free_completed", tensor)
        entries = [pickler.value(entry(*action, 20 * i)) for i, action in enumerate(actions)]
        return b"".join(
            b"(" + b"".join(entries[i : i + 1000]) + b"e" for i in range(0, len(entries), 1000)
        )

    segments = [
        {"address": at, "total_size": SEGMENT, "blocks": [{"size": SEGMENT, "state": "inactive"}]}
        for at, _, _ in tensors
    ]
    with path.open("wb") as file:
        # Early slots are cheap to refer to, and the entries' keys have them in a real one.
        file.write(b"\x80\4" + pickler.value(entry("alloc", tensors[0], 0)) + b"0")
        file.write(pickler.value(["free_requested", "free_completed"]) + b"0")
        file.write(pickler.value({"segments": segments}) + pickler.value("device_traces") + b"]]")
        data, later, number = step(), step(), 0
        while file.tell() < size:
            file.write(data.replace(STEP, (0x0610_0000 + number).to_bytes(4, "little")))
            data, number = later, number + 1
        file.write(b"as.")
    return TENSORS * SEGMENT, sum(-(-size // 512) * 512 for size in sizes)
