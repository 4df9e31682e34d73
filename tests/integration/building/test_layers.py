"""scripts/layers, on small made-up trees."""

import subprocess
import sys

import pytest
from support.harness import ROOT

LAYERS = "tracker/low", "tracker/high", "tracker/ledger", "tracker/render", "shim/core", "tools/cli"
CLEAN = {
    "tracker/low/a.h": "int a(void);",
    "tracker/low/a.c": '#include "tracker/low/a.h"\nint a(void) { return 1; }',
    "tracker/low/b.c": '#include "a.h"\nint b(void) { return a(); }',
    "tracker/high/c.c": "int b(void); int c(void) { return b(); }",
}


def calls(name, *others):
    """A source that defines one function, which calls others without including anything."""
    declarations = "".join(f"int {other}(void);" for other in others)
    return f"{declarations} int {name}(void) {{ return 0{''.join(f' + {o}()' for o in others)}; }}"


@pytest.fixture
def faults(tmp_path):
    """What the check says of the clean tree with these files added or replaced."""

    def call(files):
        table = "".join(f"| `{layer}/` | Its job. |\n" for layer in LAYERS)
        for name, text in {**CLEAN, **files, "docs/internals/architecture.md": table}.items():
            for folder in tmp_path, tmp_path / "objects":
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text + "\n")
        for name in {**CLEAN, **files}:
            if name.endswith(".c"):
                command = "cc", "-I.", "-c", name, "-o", f"objects/{name}.o"
                subprocess.run(command, cwd=tmp_path, check=True)
        command = sys.executable, ROOT / "scripts" / "layers", "objects"
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (1 if done.stdout else 0, "")
        return done.stdout

    return call


def test_a_clean_tree_passes(faults):
    assert faults({}) == ""


def test_a_cycle_of_symbols(faults):
    said = faults({"tracker/low/a.c": calls("a", "b")})
    assert said.count("a cycle") == 1
    assert "tracker/low/a.c uses b of tracker/low/b.c" in said


def test_a_cycle_of_includes(faults):
    said = faults(
        {
            "tracker/low/x.h": '#pragma once\n#include "y.h"',
            "tracker/low/y.h": '#pragma once\n#include "tracker/low/x.h"',
        }
    )
    assert said.count("a cycle") == 1
    assert "tracker/low/x.h includes tracker/low/y.h" in said
    assert "tracker/low/y.h includes tracker/low/x.h" in said


def test_to_include_a_header_is_to_depend_on_its_source(faults):
    said = faults({"tracker/low/b.h": "", "tracker/low/a.h": '#include "b.h"\nint a(void);'})
    assert "a cycle" in said and "tracker/low/a.h includes tracker/low/b.h" in said


def test_a_cycle_of_folders_whose_files_have_none(faults):
    said = faults(
        {
            "shim/core/left/p.c": calls("p", "q"),
            "shim/core/right/q.c": calls("q"),
            "shim/core/right/r.c": calls("r", "s"),
            "shim/core/left/s.c": calls("s"),
        }
    )
    assert said.count("a cycle") == 1 and "shim/core/left -> shim/core/right" in said
    assert "shim/core/right/r.c uses s of shim/core/left/s.c" in said


def test_a_dependency_against_the_manuals_table(faults):
    said = faults({"shim/core/p.c": calls("p"), "tracker/high/d.c": calls("d", "p")})
    assert "tracker/high/ lies below shim/core/" in said and "a cycle" not in said
    assert "tracker/high/d.c uses p of shim/core/p.c" in said


def test_a_folder_in_no_layer(faults):
    assert "tracker/new/ is in no layer" in faults({"tracker/new/d.c": calls("d")})


def test_a_call_to_libc_is_no_use_of_its_wrapper(faults):
    files = {"shim/core/p.c": calls("getppid"), "tracker/low/d.c": calls("d", "getppid")}
    assert faults(files) == ""


def test_a_call_from_the_tracker_to_the_command(faults):
    said = faults({"tools/cli/p.c": calls("p"), "tracker/low/d.c": calls("d", "p")})
    assert "tracker/low/d.c uses p of tools/cli/p.c" in said


def test_a_renderer_that_reads_the_books(faults):
    said = faults({"tracker/ledger/p.c": calls("p"), "tracker/render/d.c": calls("d", "p")})
    assert "a renderer reads only the report, but tracker/render/d.c uses p" in said
