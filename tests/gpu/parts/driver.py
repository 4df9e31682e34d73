"""What memtrack takes for granted of the driver and of NVML."""

import os
import re

from gpu.compare import equal, findings, mib, no_alarm, together, used
from gpu.machine import JOBS, NotRun, printed, script
from support.harness import BUILD, MiB, device


def blocks(machine):
    moment = machine.moment(*script("driver", "blocks"))
    reserved = device(moment["report"])["reserved"]["current"]
    return together(equal("asked for", reserved, moment["asked"]), no_alarm(moment["report"]))


def default_nvcc_program(machine):
    program = machine.folder / "default"
    machine.run("nvcc", "-o", program, JOBS / "default.cu", preload=())
    report = machine.run(program).report
    reserved = device(report)["reserved"]
    return together(
        equal("peak", reserved["peak"], 64 * MiB),
        equal("left at exit", reserved["current"], 48 * MiB),
        (report["exact"], "; ".join(report["notes"])),
    )


def leaving_at_once(machine):
    runs = [machine.run(*script("driver", "leave_at_once"), status=5) for _ in range(8)]
    reported = sum(len(job.reports) for job in runs)
    return reported == len(runs), f"{len(runs)} runs kept their status, and {reported} reported"


def used_on_the_host(machine):
    return used(machine, machine.moment(*script("driver", "blocks")))


def used_in_a_container(machine):
    as_root = ["--map-root-user"] if os.geteuid() else []
    container = "unshare", *as_root, "--pid", "--fork", "--mount-proc"
    moment = machine.moment(*container, *script("driver", "blocks"))
    pids = "its own" if moment["pid"] in dict(moment["nvidia_smi"] or ()) else "the host's"
    return together(used(machine, moment), (True, f"the container is shown {pids} pids"))


def pages(machine):
    before, after = printed(machine.run(*script("driver", "pages")))
    rows = device(before["report"]), device(after["report"])
    asked, rounding = (
        rows[1][k]["current"] - rows[0][k]["current"] for k in ("reserved", "rounding")
    )
    return together(
        equal("free memory fell by", asked + rounding, before["free"] - after["free"]),
        (rounding > 0, f"{mib(rounding)} of it is rounding"),
    )


def capture(machine):
    moment = machine.moment(*script("driver", "capture"))
    reserved = device(moment["report"])["reserved"]["current"]
    return together(equal("graph memory", reserved, moment["reserved"]), no_alarm(moment["report"]))


def pool_churn(machine):
    served, regrown = (
        len(findings(machine.moment(*script("driver", "pooled_pairs", wait))["report"], "churn"))
        for wait in ("no", "wait")
    )
    return (served, regrown) == (
        0,
        1,
    ), f"churn findings: {served} with no wait, {regrown} with waits"


def exported_descriptor(machine):
    held, closed = printed(machine.run(*script("driver", "exported")))
    fall = (
        device(held["report"])["reserved"]["current"]
        - device(closed["report"])["reserved"]["current"]
    )
    return together(
        equal("closing it freed", fall, closed["free"] - held["free"]), no_alarm(closed["report"])
    )


def doctor(machine):
    job = machine.attempt(BUILD / "memtrack", "doctor", preload=())
    if not job:
        raise NotRun("it did not end in time")
    line = re.search(r"^cuda:0 +(.*)", job.stdout, re.MULTILINE)
    return job.status == 0 and bool(line), line[1] if line else job.stdout


ASSUMPTIONS = {
    "The driver's blocks are counted to the byte": blocks,
    "A default `nvcc` program, with its hidden runtime, is seen": default_nvcc_program,
    "A job that exits while NVML starts keeps its status": leaving_at_once,
    "`used` is the figure in `nvidia-smi`": used_on_the_host,
    "`used` is the figure in `nvidia-smi` inside a container too": used_in_a_container,
    "Blocks cost the pages that they touch": pages,
    "Our queries leave a capture whole": capture,
    "A pool is churn only when it is trimmed and grows again": pool_churn,
    "An exported descriptor keeps memory until it is closed": exported_descriptor,
    "`memtrack doctor` sees what it allocates": doctor,
}
