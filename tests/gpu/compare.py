"""Holds a report against the figures that a job showed beside it."""

from gpu.machine import NotRun, script
from support.harness import MiB, device, named

ALLOCATORS = "", "expandable_segments:True", "backend:cudaMallocAsync"
LEAST_EXPLAINED = 0.95


def mib(size):
    return "unknown" if size is None else f"{size / MiB:,.1f} MiB".replace(".0 ", " ")


def equal(name, ours, theirs):
    """Sizes that agree are written once. Zero is no evidence."""
    if ours == theirs:
        return bool(ours), f"{name} {mib(ours)}"
    return False, f"{name} {theirs:,} B, but memtrack has {ours if ours is None else f'{ours:,} B'}"


def together(*verdicts):
    return all(holds for holds, _ in verdicts), "; ".join(text for _, text in verdicts if text)


def findings(report, kind):
    return [finding for finding in report["findings"] if finding["kind"] == kind]


def no_alarm(report):
    kinds = sorted({finding["kind"] for finding in report["findings"]})
    return together(
        (report["exact"], "" if report["exact"] else f"inexact: {report['notes']}"),
        (not kinds, f"found {', '.join(kinds)}" if kinds else ""),
    )


def pytorch(machine, case, allocator=""):
    return machine.moment(*script("with_pytorch", case), PYTORCH_CUDA_ALLOC_CONF=allocator)


def pytorch_counters(moment):
    row = device(moment["report"])
    tensors = [sum(site[key] for site in row["tensor_sites"]) for key in ("current", "at_peak")]
    now, at_peak = (named(row["owners"], key) for key in ("current", "at_peak"))
    reserved = [owners["pytorch"] + owners.get("(pool cache)", 0) for owners in (now, at_peak)]
    return together(
        equal("reserved", reserved[0], moment["memory_reserved"]),
        equal("at most", reserved[1], moment["max_memory_reserved"]),
        equal("allocated", tensors[0], moment["memory_allocated"]),
        equal("at most", tensors[1], moment["max_memory_allocated"]),
        no_alarm(moment["report"]),
    )


def listed_by_nvidia_smi(machine, moment):
    """Under the job's pid or, where the pids are the host's, as the one entry that is new."""
    if moment["nvidia_smi"] is None:
        raise NotRun("there is no nvidia-smi")
    new = {pid: size for pid, size in moment["nvidia_smi"] if pid not in machine.neighbours}
    if moment["pid"] not in new and len(new) != 1:
        raise NotRun(f"nvidia-smi lists {len(new)} new processes, and none has the job's pid")
    return new.get(moment["pid"]) or sum(new.values())


def used(machine, moment):
    """nvidia-smi gives whole MiB."""
    theirs, ours = listed_by_nvidia_smi(machine, moment), device(moment["report"])["used"]
    if not ours or ours["source"] != "process":
        return False, f"nvidia-smi {mib(theirs)}, but memtrack has no figure for the process"
    near = abs(ours["current"] - theirs) < MiB
    return equal("nvidia-smi", theirs if near else ours["current"], theirs)


def used_and_explained(machine, moment):
    """What is explained is reserved, rounding, and the overhead that has a named cause."""
    row = device(moment["report"])
    causes = sum(cause["bytes"] for cause in row["overhead_causes"] if cause["cause"] != "other")
    explained = row["reserved"]["current"] + row["rounding"]["current"] + causes
    share = explained / listed_by_nvidia_smi(machine, moment)
    return together(
        used(machine, moment), (LEAST_EXPLAINED <= share < 1.01, f"{share:.1%} explained")
    )
