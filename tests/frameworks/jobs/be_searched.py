"""Jobs that would notice if a search for holders ran their code, or changed anything of theirs."""

import atexit
import builtins
import collections
import contextlib
import ctypes
import gc
import os
import sys
import threading
import time
import traceback
import types
import warnings
import weakref

import memtrack
import torch
from plant_leaks import run_quickly, say
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.checkpoint import checkpoint

MiB = 1 << 20
armed, ran = False, []


def block(mebibytes=1, **options):
    return torch.empty(mebibytes * MiB // 4, device="cuda", **options)


def note(what):
    if armed:
        ran.append(what)


def search():
    """Returns {path: bytes}, once it is clear that none of the job's code ran."""
    global armed
    armed = True
    rows = memtrack.holders()
    armed = False
    assert not ran, collections.Counter(ran)
    assert sum(row["bytes"] for row in rows) == torch.cuda.memory_allocated() > 0, rows
    return {row["path"]: row["bytes"] for row in rows}


def run_out():
    return block(1 << 20)


def grow(kept):
    for _ in range(40):
        kept.append(block(64))
        memtrack.step()
        time.sleep(0.05)


# The job's code

SPECIAL = """repr str format getattribute setattr eq ne lt hash len iter reversed contains getitem
dir sizeof reduce_ex index call instancecheck subclasscheck"""
METHODS = [f"__{name}__" for name in SPECIAL.split()]
METHODS += ["keys", "values", "items", "get", "isidentifier", "encode"]
METHODS += ["data_ptr", "const_data_ptr", "untyped_storage", "size", "numel", "element_size"]


def noisy(base, metaclass=type, **members):
    """A subclass that notes each use of its methods."""

    def wrap(name):
        def method(*arguments, **options):
            note(f"{base.__name__}.{name}")
            return getattr(base, name)(*arguments, **options)

        return method

    def missing(self, name):
        note(f"{base.__name__}.__getattr__")
        raise AttributeError(name)

    methods = {name: wrap(name) for name in METHODS if any(name in vars(c) for c in base.__mro__)}
    return metaclass("Noisy", (base,), {**methods, "__getattr__": missing, **members})


def noisy_properties(*names, answer=None):
    return {name: property(lambda _, name=name: note(name) or answer) for name in names}


class Function(torch.Tensor):
    @classmethod
    def __torch_function__(cls, function, types, args=(), kwargs=None):
        note("__torch_function__")
        return super().__torch_function__(function, types, args, kwargs)


class Wrapper(torch.Tensor):
    def __new__(cls, inner):
        asked = {"dispatch_sizes_strides_policy": "sizes", "dispatch_device": True}
        self = cls._make_wrapper_subclass(cls, inner.shape, device=inner.device, **asked)
        self.inner = inner
        return self

    @classmethod
    def __torch_dispatch__(cls, function, types, args=(), kwargs=None):
        note("__torch_dispatch__")
        return function(args[0].inner, *args[1:], **(kwargs or {}))

    def __tensor_flatten__(self):
        note("__tensor_flatten__")
        return ["inner"], None


class Square(torch.autograd.Function):
    @staticmethod
    def forward(context, rows):
        context.save_for_backward(rows)
        return rows * rows

    @staticmethod
    def backward(context, gradient):
        return 2 * gradient * context.saved_tensors[0]


def holding(owner):
    owner.tensor = block()
    return owner


def recomputed(rows):
    note("a checkpoint")
    return rows.sin().sin()


def traps():
    """Each is the only way to some memory, so a search cannot pass by avoiding them."""
    leaf = block(requires_grad=True)
    with torch.autograd.graph.saved_tensors_hooks(lambda t: [t], lambda p: note("unpack") or p[0]):
        packed = (leaf + 1).sin().sum(), Square.apply(leaf + 1).sum()
    lazy = sys.modules["lazy"] = holding(noisy(types.ModuleType)("lazy"))
    renamed = holding(types.SimpleNamespace())
    vars(renamed)[noisy(str)("name")] = block()
    fields = noisy_properties("shape", "dtype", "device", "grad", "grad_fn", "_base", "is_cuda")
    return [
        holding(noisy(object)()),
        holding(noisy(object, **noisy_properties("__class__", answer=torch.Tensor))()),
        holding(noisy(object, **noisy_properties("__dict__", "__name__", answer={}))()),
        holding(noisy(object, noisy(type))),
        holding(noisy(object, noisy(type))()),
        holding(noisy(Exception)()),
        {noisy(object)(): block(), noisy(str)("key"): block(), noisy(int)(1): block()},
        *(noisy(base)(key=block()) for base in (dict, collections.OrderedDict)),
        *(noisy(base)([block()]) for base in (list, tuple, set, collections.deque)),
        block().as_subclass(noisy(torch.Tensor, **fields)),
        block().as_subclass(Function),
        Wrapper(block()),
        *(checkpoint(recomputed, leaf + 1, use_reentrant=old).sum() for old in (False, True)),
        (packed, lazy, weakref.proxy(lazy), renamed),
    ]


def objects():
    kept = traps()
    assert None not in search()
    return kept


def arm_until_exit():
    global armed
    armed = True
    atexit.register(lambda: say(ran=ran))


def objects_at_a_failure():
    kept = traps()
    arm_until_exit()
    return kept, run_out()


def objects_at_growth():
    kept = traps()
    arm_until_exit()
    grow(kept)


def modes():
    class Functions(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function, types, args=(), kwargs=None):
            note("a function mode")
            return function(*args, **(kwargs or {}))

    class Dispatch(TorchDispatchMode):
        def __torch_dispatch__(self, function, types, args=(), kwargs=None):
            note("a dispatch mode")
            return function(*args, **(kwargs or {}))

    global armed
    loss = (block(requires_grad=True) + 1)[1:].sin().sum()
    hooks = torch.autograd.graph.saved_tensors_hooks(lambda t: note("pack") or t, lambda t: t)
    with Functions(), Dispatch(), hooks:
        assert search() == {"loss": 2 * MiB + 512}
        armed = True
        loss.sin()
    assert set(ran) == {"a function mode", "a dispatch mode", "pack"}  # they are still on


def imports_and_warnings():
    def importing(name, *arguments, real=builtins.__import__, **options):
        note(f"import {name}")
        return real(name, *arguments, **options)

    kept, modules = traps(), set(sys.modules)
    builtins.__import__ = importing
    sys.meta_path.insert(0, types.SimpleNamespace(find_spec=lambda name, *_: note(f"find {name}")))
    warnings.simplefilter("always")
    warnings.showwarning = lambda message, *_: note(str(message))
    search()
    assert set(sys.modules) == modules
    return kept


def audit_hook():
    kept = traps()
    sys.addaudithook(lambda event, _: note(event))
    search()
    return kept


# The device and its memory


def driver_calls():
    count = ctypes.CDLL("libcuda.so.1").sim_call_count
    count.restype = ctypes.c_uint64
    names = os.environ["DRIVER_FUNCTIONS"].split()
    return collections.Counter({name: count(name.encode()) for name in names})


def device_calls():
    original = block()
    copy, kept = torch._lazy_clone(original), traps()
    calls, counters = driver_calls(), torch.cuda.memory_stats()
    search()
    assert not driver_calls() - calls, driver_calls() - calls
    assert torch.cuda.memory_stats() == counters
    assert torch._C._is_cow_tensor(original) and torch._C._is_cow_tensor(copy)
    torch.cuda.synchronize()
    assert driver_calls() - calls
    return kept


class Cycle:
    def __init__(self):
        self.me, self.tensor = self, block()

    def __del__(self):
        note("__del__")


def dead_cycle():
    loss = block(requires_grad=True)[:1]
    for _ in range(2000):  # more nodes than the collector lets pass
        loss = loss.sin()
    gc.collect()
    gc.callbacks.append(lambda *_: note("a collection"))
    before = torch.cuda.memory_allocated()
    Cycle()
    search()
    assert torch.cuda.memory_allocated() == before + MiB
    gc.collect()
    assert torch.cuda.memory_allocated() == before


def freed_on_time():
    @contextlib.contextmanager
    def freeing(size):
        before = torch.cuda.memory_allocated()
        yield
        assert before - torch.cuda.memory_allocated() == size

    def suspended():
        local = block()
        yield
        del local
        yield

    def waiting():
        local = block()
        for _ in range(2):
            turn.wait()
        del local
        for _ in range(2):
            turn.wait()

    gc.disable()
    turn, generator = threading.Barrier(2), suspended()
    threading.Thread(target=waiting, daemon=True).start()
    next(generator), turn.wait()
    local, view, leaf = block(), block()[:1], block(requires_grad=True)
    dropped, used = (leaf + 1).sin().sum(), Square.apply(leaf + 1).sum()
    search()
    with freeing(MiB):
        del local
    with freeing(MiB):
        del view
    with freeing(MiB):
        next(generator)
    with freeing(MiB):
        turn.wait(), turn.wait()
    with freeing(MiB + 512):
        del dropped
    with freeing(0):  # the gradient takes the place of what was saved
        used.backward()
    with freeing(2 * MiB + 512):
        del used, leaf


# The interpreter's state


def settings():
    frozen = [block()]
    gc.freeze()
    gc.set_threshold(12345, 6, 7)
    for switch in gc.disable, gc.enable:
        switch()
        enabled, count = gc.isenabled(), gc.get_freeze_count()
        assert search() == {"frozen": MiB}
        assert (gc.isenabled(), gc.get_threshold()) == (enabled, (12345, 6, 7))
        # A frozen object can still die.
        assert 0.99 * count < gc.get_freeze_count() <= count
    return frozen


def handled_exception():
    def fail(local):
        raise KeyError from ValueError()

    try:
        fail(block())
    except KeyError as error:
        before = sys.exc_info(), error.__cause__, list(traceback.walk_tb(error.__traceback__))
        search()
        after = sys.exc_info(), error.__cause__, list(traceback.walk_tb(error.__traceback__))
        assert after == before and "local" in after[2][-1][0].f_locals
    assert sys.exc_info() == (None, None, None)


def uncaught_exception():
    def hook(kind, error, trace):
        functions = [frame.name for frame in traceback.extract_tb(trace)]
        seen = [kind.__name__, error.__context__, functions[-3:], gc.isenabled(), sys.getprofile()]
        say(seen=seen)

    gc.disable()
    sys.excepthook = hook
    return block(), run_out()


def odd_tensors():
    plain, shrunk, eye = block(8), block(), torch.eye(64)
    shrunk.untyped_storage().resize_(0)
    with torch._subclasses.FakeTensorMode():
        fake = block(64)
    empty = [
        torch.empty(MiB, device="meta"),
        torch.empty(MiB),
        torch.empty(MiB, pin_memory=True),
        torch._efficientzerotensor(MiB, device="cuda"),
        torch.nn.UninitializedParameter(device="cuda"),
        (fake, shrunk, block(0), eye.to_mkldnn()),
    ]
    odd = [
        eye.to_sparse().cuda(),
        eye.to_sparse_csr().cuda(),
        torch.nested.nested_tensor([eye, eye[:3]]).cuda(),
        torch.nested.nested_tensor([eye, eye[:3]], layout=torch.jagged).cuda(),
        torch._empty_affine_quantized([MiB], dtype=torch.qint8, device="cuda"),
        block(dtype=torch.complex64).conj(),
        torch.inference_mode()(block)(),
    ]
    found = search()
    assert found["plain"] == 8 * MiB
    assert not any(str(path).startswith(("empty", "fake", "shrunk", "eye")) for path in found)
    torch.vmap(torch.func.grad(lambda row: search() and row.sum()))(plain.view(2, -1))
    return empty, odd


# What reports may say


def keyed(key):
    """Searches while `key` is the last step to a tensor, in each way that it can be."""
    mapping, ordered = {key: block(2)}, collections.OrderedDict({key: block(2)})
    owner, kind, model = types.SimpleNamespace(), type("Kind", (), {}), torch.nn.Module()
    for names in vars(owner), model._buffers, globals():
        names[key] = block(2)
    if isinstance(key, str):
        setattr(kind, key, block(2))
        sys.modules[key] = holding(types.ModuleType(key))
    say(rows=memtrack.holders())
    memtrack.report()
    del globals()[key]
    sys.modules.pop(key, None)
    with contextlib.suppress(TypeError):
        delattr(kind, key)
    return mapping, ordered


def secrets():
    values = {"password": "hunter2", "error": ValueError("hunter2", block())}
    values["tensor"] = torch.tensor(list(b"hunter2" * 64), dtype=torch.uint8).cuda()
    threading.current_thread().name = "hunter2"
    for key in (
        "hunter2@example.com",
        "/home/hunter2/scan",
        "my name is hunter2",
        "\x1b[2Jhunter2",
        "<b>hunter2</b>",
        "name\0hunter2",
        "hunter2\n",
        "4111111111111111",
        4111111111111111,
        ("hunter2", b"hunter2"),
        "plain_name",
    ):
        keyed(key)
    return values


def switched_off():
    kept = []
    grow(kept)
    say(rows=memtrack.holders())
    run_out()


if __name__ == "__main__":
    run_quickly(globals())
