"""Jobs that go wrong on purpose. They fill the card only if nobody else is using it."""

import os
import subprocess

from gpu.compare import equal, findings, mib, no_alarm, together
from gpu.jobs.moments import RAN_OUT
from gpu.machine import NotRun, last_line, printed, script
from support.harness import GiB, MiB, device
from support.pytorch import pytorch_peak


def one_oom(report, memory="device"):
    found = findings(report, "oom")
    sorts = [finding["memory"] for finding in found]
    if sorts != [memory]:
        return (False, f"`oom` findings: {sorts}"), {"bytes": None, "other_processes": None}
    return (True, f"one `oom` of {memory} memory"), found[0]


def beside_a_full_card(machine, *command):
    variables = {**os.environ, **{name: str(value) for name, value in machine.variables.items()}}
    holder = script("driver", "hold_the_card")
    pipes = dict.fromkeys(["stdin", "stdout"], subprocess.PIPE)
    with subprocess.Popen(holder, env=variables, text=True, **pipes) as neighbour:
        held = neighbour.stdout.readline()
        if not held.strip().isdigit():
            raise NotRun(last_line(held) or "the card could not be filled")
        verdict, oom = one_oom(machine.run(*command, status=RAN_OUT).report)
    others = oom["other_processes"]
    near = others is not None and 0 <= others - int(held) < 2 * GiB  # it has a context too
    return together(
        verdict, (near, f"a neighbour took {mib(int(held))}; others hold {mib(others)}")
    )


def context_on_a_full_card(machine):
    return beside_a_full_card(machine, *script("driver", "make_context"))


def pytorch_on_a_full_card(machine):
    return beside_a_full_card(machine, *script("with_pytorch", "one_tensor"))


def kernel_on_a_full_card(machine):
    return one_oom(machine.run(*script("driver", "load_when_full"), status=RAN_OUT).report)[0]


def caught(machine):
    job = machine.run(*script("with_pytorch", "caught"))
    request, moment = printed(job)
    verdict, oom = one_oom(job.report)
    peak = pytorch_peak(device(job.report))
    return together(
        verdict,
        equal("the request", oom["bytes"], request["asked"]),
        equal("peak reserved", peak, moment["max_memory_reserved"]),
    )


def kept_until_full(machine, size, **options):
    job = machine.run(*script("with_pytorch", "keep", size // MiB), **options)
    verdict, oom = one_oom(job.report)
    peak = pytorch_peak(device(job.report))
    told = 0 <= job.stderr.find("ran out of device memory") < job.stderr.find("OutOfMemoryError")
    return peak, together(
        verdict,
        equal("the request", oom["bytes"], 256 * MiB),
        equal("peak reserved", peak, printed(job)[0]["max_memory_reserved"]),
        (told, f"{'told' if told else 'not told'} before the traceback"),
    )


def fatal(machine):
    machine.run(*script("driver", "need_the_card"), preload=())
    return kept_until_full(machine, 4096 * GiB, status=RAN_OUT)[1]


def limit(machine):
    peak, verdict = kept_until_full(
        machine, 2 * GiB, status=RAN_OUT, bare_status=0, env={"MEMTRACK_LIMIT": "1GiB"}
    )
    return together(verdict, equal("the limit", peak, GiB))


def shrinking_retries(machine):
    job = machine.run(*script("driver", "shrink_until_it_fits"))
    refusals, ooms = printed(job)[0]["refusals"], len(findings(job.report, "oom"))
    return together(
        (refusals > 0 and not ooms, f"{refusals} refusals, {ooms} `oom` findings"),
        no_alarm(printed(job)[0]["report"]),
    )


def pinned(machine):
    job = machine.run(*script("driver", "pin_too_much"), status=RAN_OUT)
    return one_oom(job.report, "pinned")[0]


def kernel_fault(machine):
    job = machine.run(*script("driver", "store_after_free"))
    faults = findings(job.report, "device_error")
    return len(
        faults
    ) == 1, f"code {printed(job)[0]['code']}; {len(faults)} `device_error` findings"


def recorded_fault(machine):
    job = machine.run(*script("driver", "store_after_free"), env={"MEMTRACK_KERNELS": 10})
    address, found = printed(job)[0]["address"], findings(job.report, "use_after_free")
    launches = [
        (launch["name"], buffer["state"])
        for launch in job.report["launches"]
        for buffer in launch["buffers"]
        if int(buffer["address"], 16) == address
    ]
    holds = launches == [("store_one", "live"), ("store_one", "freed")] and len(found) == 1
    words = ", then ".join(f"`{name}` on a {state} block" for name, state in launches)
    return holds, f"{words}; {len(found)} `use_after_free` findings"


def recorded_training(machine):
    report = machine.moment(*script("with_pytorch", "transformer"), MEMTRACK_KERNELS=500)["report"]
    if machine.simulated:
        raise NotRun("the simulator's kernels have no names or parameters")
    launches = report["launches"]
    named = sum(bool(launch["name"]) for launch in launches)
    given = sum(any(buffer["tensor"] for buffer in launch["buffers"]) for launch in launches)
    words = f"{len(launches)} launches, {named} with names, {given} with tensors"
    return together((len(launches) == named == 500 and given > 450, words), no_alarm(report))


ASSUMPTIONS = {
    "A context that is refused on a full card is an `oom`": context_on_a_full_card,
    "PyTorch's start on a full card is an `oom`": pytorch_on_a_full_card,
    "A kernel that cannot be loaded on a full card is an `oom`": kernel_on_a_full_card,
    "A caught out-of-memory error is found, and the job goes on": caught,
    "A fatal out-of-memory error is found, and told at once": fatal,
    "Refused pinned memory is an `oom`": pinned,
    "A request that shrinks until it fits is no alarm": shrinking_retries,
    "`MEMTRACK_LIMIT` fails PyTorch at the limit": limit,
    "A kernel's fault is found": kernel_fault,
    "The flight recorder shows what the faulting kernel was given": recorded_fault,
    "The flight recorder names PyTorch's kernels and their tensors": recorded_training,
}
