"""stacks.py HELPER CASE: allocates, and prints Python's own traceback of each allocation."""

import _imp
import asyncio
import atexit
import ctypes
import gc
import itertools
import json
import os
import sys
import threading
import time
import traceback

helper = ctypes.CDLL(sys.argv[1])  # calls release the GIL
helper_with_gil = ctypes.PyDLL(sys.argv[1])
sizes = itertools.count(512, 512)


def expect():
    """Gives a size that no other allocation has, and prints it with the caller's stack."""
    size = next(sizes)
    stack = [
        (getattr(frame.f_code, "co_qualname", frame.f_code.co_name), frame.f_code.co_filename, line)
        for frame, line in traceback.walk_stack(sys._getframe(1))
    ]
    os.write(1, json.dumps([size, stack]).encode() + b"\n")
    return ctypes.c_size_t(size)


def allocate():
    helper.helper_allocate(expect())


def define(source, file="<made>", name=None):
    space = {"allocate": allocate}
    exec(compile(source, "<made>", "exec"), space)
    code = space["made"].__code__.replace(co_filename=file)
    if name:
        code = code.replace(**{"co_qualname" if sys.version_info >= (3, 11) else "co_name": name})
    space["made"].__code__ = code
    return space.pop("made")


class Model:
    def __init__(self, allocating=True):
        if allocating:
            allocate()

    def forward(self):
        def layer():
            return [allocate() for _ in range(2)]

        layer()

    @property
    def weight(self):
        return allocate()


def nested():
    Model().forward()
    for count in range(100):  # specialised calls of a class go through a shim frame
        model = Model(count == 99)
    _ = model.weight
    helper_with_gil.helper_allocate(expect())
    try:
        raise KeyError
    except KeyError:
        allocate()
    finally:
        allocate()
    define("def made():\n" + "\n" * 5000 + " allocate()")()
    define("def made():\n" + " x = 1; x = [x, x]\n" * 400 + " allocate()")()
    define("def made():\n max(\n0,\n" + "\n" * 300 + "1, key=lambda _: allocate() or 0)")()


def generators():
    def inner():
        try:
            yield allocate()
        except KeyError:
            yield allocate()

    def outer():
        yield from inner()

    async def leaf():
        await asyncio.sleep(0)
        allocate()

    async def task():
        await leaf()

    for _ in outer():
        allocate()
    running = outer()
    next(running)
    running.throw(KeyError)
    asyncio.run(task())


def incomplete():
    """Before 3.12 the collector runs inside an allocation, even one of a frame's own set-up."""

    class Cycle:
        def __del__(self):
            allocate()

    def with_cells(first, second):
        yield lambda: (first, second)

    for threshold in range(1, 8):
        gc.collect()
        cycle = Cycle()
        cycle.itself = cycle
        del cycle
        gc.set_threshold(threshold)
        with_cells(1, 2)
        gc.set_threshold(700)
    gc.collect()


def callbacks():
    def call_through_c(function):
        helper.helper_call(ctypes.CFUNCTYPE(None)(function))

    def second():
        sorted([0], key=lambda _: allocate())

    def first():
        call_through_c(*[second], **{})

    def generator():
        yield call_through_c(first)

    list(generator())


def short_lived():
    """Each differs from the one before in one way only, and is likely to get its address."""
    for index in range(1000):
        name, file, gap = (index + 2) // 3, (index + 1) // 3, index // 3
        source = "def made():\n" + "\n" * (gap % 7) + " allocate()"
        define(source, f"file{file:03}.py", f"function{name:03}")()


def renamed():
    """The import system gives a code object another file in place."""
    function = define("def made(): allocate()")
    for file in ["first.py", "second.py"]:
        _imp._fix_co_filename(function.__code__, file)
        function()


def displaced():
    """Another tool puts back the deallocator of code objects that it saw before we came."""
    code_type = id(type(displaced.__code__))
    slot = ctypes.c_void_p.from_address(code_type + object.__basicsize__ + 32)
    original = slot.value
    for _ in range(2):
        allocate()
    assert slot.value != original
    slot.value = original
    short_lived()


class Path(str):
    pass


def names():
    for text in ["café", "模型", "🔥 model", os.fsdecode(b"caf\xe9"), "a\ud800b", "x" * 900]:
        define("def made(): allocate()", f"/{text}.py", text)()
    define("def made(): allocate()", Path("/süb.py"))()


def run_threads(*targets):
    workers = [threading.Thread(target=target) for target in targets]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()


def threads():
    together = threading.Barrier(4)

    def work():
        together.wait()
        for _ in range(20):
            Model().forward()
        together.wait()

    run_threads(*[work] * 4)


def deep():
    def descend(depth):
        if depth % 2:
            return descend(depth - 1)
        return descend(depth - 1) if depth else allocate()

    for depth in (5, 6, 7, 8, 300):
        descend(depth)


def mutex():
    def hold_mutex():
        helper.helper_allocate_under_mutex(expect())

    def hold_gil():
        helper.helper_wait_until_mutex_is_taken()
        helper_with_gil.helper_wait_for_mutex()

    run_threads(hold_mutex, hold_gil)


def outside_python():
    atexit.register(allocate)
    helper_with_gil.helper_allocate_on_c_thread(ctypes.c_size_t(1 << 20))
    helper.helper_allocate_at_exit(ctypes.c_size_t(2 << 20))


def daemons():
    ready = threading.Barrier(4)

    def churn():
        allocate()
        ready.wait()
        helper.helper_churn()

    for _ in range(3):
        threading.Thread(target=churn, daemon=True).start()
    ready.wait()
    time.sleep(0.01)


class Tensor:
    def __init__(self, slot, in_cycle):
        self.offset = ctypes.c_size_t(slot << 22)
        self.me = self if in_cycle else None
        helper.helper_change_tensor(self.offset, ctypes.c_int64(1 << 22))

    def __del__(self):
        helper.helper_change_tensor(self.offset, ctypes.c_int64(-1 << 22))


def cycles(in_cycle=True):
    """Enough collections of each generation to go round CPython's rings of statistics."""
    gc.disable()
    for generation in [0] * 25 + [1] * 7 + [2] * 7:
        for slot in range(3):
            Tensor(slot, in_cycle)
        gc.collect(generation)


def no_cycles():
    cycles(False)


globals()[sys.argv[2]]()
