"""A frame has its binary's path, and its function's name or none: never another's."""

import pytest
from integration.native_stacks.sites import HOST, PROGRAMS, functions, install, site

RESERVE = "model::Layer<float>::reserve(unsigned long)"


def test_cxx_names(run):
    path = PROGRAMS / "cxx.so"
    calls = ["call", "ask", 2, "call", "ask_long", 4, "call", "ask_too_long", 6]
    job = run.unharmed(HOST, "open", path, *calls)
    assert functions(site(job, 2), path) == [RESERVE, "ask"]
    spelt_out = "void model::stack<" + ", ".join(f"{size}ul" for size in range(600))
    assert functions(site(job, 4), path)[1] == spelt_out[:497] + "..."
    assert functions(site(job, 6), path)[1] in ("model::stack<...>", spelt_out[:497] + "...")


def test_cxx_names_with_no_demangler(run):
    path = PROGRAMS / "cxx-alone.so"
    job = run.unharmed(HOST, "open", path, "call", "ask", 2)
    assert functions(site(job, 2), path) == ["model::Layer<...>", "ask"]


@pytest.mark.parametrize("runtime", ["shared", "static"])
def test_a_site_is_not_named_after_the_runtimes_template(run, runtime):
    job = run(PROGRAMS / f"typed-{runtime}")
    for mebibytes in 2, 4:
        found = site(job, mebibytes)
        assert any(
            "cudaMalloc" in name for name in functions(found, PROGRAMS / f"typed-{runtime}") if name
        )
        assert found["label"].split()[0] == "main"


def test_a_stripped_library_has_only_its_exports(run):
    path = PROGRAMS / "twin-stripped.so"
    assert functions(site(run(HOST, "open", path, "call", "ask", 2), 2), path) == [None, "ask"]


@pytest.mark.parametrize("library", ["twin-one.so", "twin-one-bare.so"])
def test_a_closed_library_that_was_opened_by_a_relative_path(run, tmp_path, library):
    path = install(library, tmp_path / "a folder" / "plugin.so")
    steps = ["chdir", path.parent, "open", "./plugin.so", "chdir", "/", "call", "ask", 2, "close"]
    job = run.unharmed(HOST, *steps)
    assert functions(site(job, 2), path, HOST) == ["inner_one", "ask", "call", "main", "_start"]


@pytest.mark.parametrize("flavour", ["", "-bare"], ids=["build id", "no build id"])
def test_a_replaced_file_lends_no_names(run, tmp_path, flavour):
    path = install(f"twin-one{flavour}.so", tmp_path / "plugin.so")
    rebuilt = install(f"twin-two{flavour}.so", tmp_path / "rebuilt.so")
    job = run(HOST, "open", path, "call", "ask", 2, "rename", rebuilt, path)
    assert functions(site(job, 2), path) in ([None, None], ["inner_one", "ask"])


@pytest.mark.parametrize("keep", [None, 0, 100, 5000])
def test_a_file_that_is_gone_or_cut_short(run, tmp_path, keep):
    path = install("twin-one.so", tmp_path / "plugin.so")
    stump = tmp_path / "stump"
    stump.write_bytes(path.read_bytes()[:keep])
    change = ["remove", path] if keep is None else ["rename", stump, path]
    job = run(HOST, "open", path, *change, "call", "ask", 2)
    assert functions(site(job, 2), path, HOST)[:3] == [None, None, "call"]
