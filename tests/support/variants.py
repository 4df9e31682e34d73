"""Which tests scripts/variant runs on each variant. A pattern is any part of a test's id."""

import os

from support.harness import VARIANT, MiB

SANITIZED = VARIANT.endswith("san")

# For the variants that must build the programs that they run.
WITH_OWN_PROGRAMS = [
    "test_held_locks.py",
    "test_starting.py::test_from_c",
    "test_loaded_apart.py::test_deep_binding_is_counted",
    "test_loaded_apart.py::test_a_driver_in_another",
    "test_counting.py::test_errno",
    "test_counting.py::test_eight_threads",
    "test_loader.py::TestNextDefinition",
    "test_loader.py::test_dlerror",
    "test_loader.py::test_pending_dlerror",
    "test_loader.py::test_library_opens_a_sibling",
    "test_loader.py::test_preload_that",
    "test_loader.py::test_driver_loaded_late",
    "test_loader.py::test_block_from_a_constructor",
    "test_processes.py::test_child_forked_before_init",
    "test_routes.py::test_static_and_shared",
    "test_routes.py::test_driver_found_by_look_up",
    "test_routes.py::test_variants_by_version",
    "test_unwinding.py::test_optimised_code",
    "test_unwinding.py::test_libunwind_is_loaded",
    "test_unwinding.py::test_depth",
    "test_unwinding.py::test_sites_now",
    "test_unwinding.py::test_another_library",
    "report_at_exit[blocks each_device",
    "report_at_exit[blocks pinned",
]

# For those whose runtime is preloaded into the plain build's programs.
WITH_ANY_PROGRAM = [
    *WITH_OWN_PROGRAMS,
    "test_counting.py::test_an_address_is_handed_out_again",
    "test_counting.py::test_teardown",
    "test_counting.py::test_failed_allocations",
    "test_stack_hazards.py::test_a_constructor_is_first",
    "test_writing.py::test_a_summary_that_fits",
    "test_each_fatal_signal[TERM",
    "test_each_fatal_signal[ABRT",
    "test_each_way_to_end[_exit",
    "report_command/test_diff.py",
    "snapshots/test_snapshot_contents.py",
    "report_command/test_report.py::test_lines",
    "report_command/test_report.py::test_at_shows",
    "test_export_command.py::test_a_private_file",
    "test_export_command.py::test_a_damaged_rank",
]

# What --wide adds for those.
WIDE = [
    "cuda_calls/test_counting.py",
    "cuda_calls/test_kinds.py",
    "cuda_calls/test_routes.py",
    "tests/integration/findings/",
    "limit/test_limit.py",
    "nvml/test_nvtx.py",
]

# {part of a variant's name: {pattern: why it cannot run there}}
CANNOT = {
    "": dict.fromkeys(["[O0", "-O0]", "test_unoptimised"], "it uses the plain build's library"),
    "aarch64": {
        "test_child_forked_before_init": "it takes minutes under the emulator",
        "in_a_forked_child": "the emulator cannot start threads in a threaded process's child",
        "a_driver_in_another_namespace": "the emulator shows no mapping as executable",
        "whole_without_the_lock": "every stack needs libunwind, and loading it needs the lock",
        "test_another_library": "the emulator does not give a closed library's address out again",
        "same_report[odd_calls": "the emulator spends gigabytes on the addresses of a huge request",
    },
    "san": {
        "opens_a_sibling": "the runtime wraps dlopen, which loses the caller's run path",
        "needs_only_the_c_library": "it needs the runtime too",
        "deep_binding": "the runtime refuses RTLD_DEEPBIND",
    },
    "gcc-tsan": {
        "constructor_that_ran_before_ours": "the constructor also runs before the runtime's",
    },
    "clang-tsan": dict.fromkeys(
        ["-on_thread-", "-in_handler-", "-on_alternate_stack-"],
        "the runtime's own frames are in the program, among those expected",
    ),
}


def is_selected(item):
    """Tests marked `variant` run on the variants that they name, and nowhere else."""
    marker = item.get_closest_marker("variant")
    if marker:
        return bool(VARIANT) and any(part in VARIANT for part in marker.args)
    if not VARIANT:
        return True
    barred = (pattern for part, table in CANNOT.items() if part in VARIANT for pattern in table)
    chosen = WITH_OWN_PROGRAMS
    if "TEST_RUNTIME" in os.environ:
        chosen = WITH_ANY_PROGRAM + (WIDE if os.environ.get("TEST_WIDE") else [])
    return any(p in item.nodeid for p in chosen) and not any(p in item.nodeid for p in barred)


def sanitizer_options(log):
    """Each process writes its reports to LOG.PID, so that a child's or a silenced one's is seen."""
    return {
        # The hosts keep memory until exit, and tests put other libraries first.
        "ASAN_OPTIONS": f"log_path={log}:detect_leaks=0:verify_asan_link_order=0",
        "UBSAN_OPTIONS": f"log_path={log}:print_stacktrace=1",
        # Only our own code is instrumented, so the hosts' own synchronisation is not all seen.
        "TSAN_OPTIONS": f"log_path={log}:halt_on_error=1:atexit_sleep_ms=0:die_after_fork=0"
        ":ignore_noninstrumented_modules=1",
        # Under LD_AUDIT the loader fixes this size before it has seen ThreadSanitizer's runtime.
        "GLIBC_TUNABLES": f"glibc.rtld.optional_static_tls={MiB if VARIANT == 'gcc-tsan' else 512}",
    }


def take_reports(folder):
    texts = []
    for path in sorted(folder.iterdir()):
        texts.append(path.read_text(errors="replace"))
        path.unlink()
    return "\n".join(texts)
