"""The manual's names and figures are the product's."""

import re
import subprocess

import pytest
from integration.manual.manual import PAGES, README, fenced
from support.harness import BUILD, CACHE, ROOT, require
from support.pytorch import run_pytorch

MANUAL = "\n".join(page.read_text() for page in PAGES)
CODE = [span.replace("\n", " ") for span in re.findall(r"(?<!`)`([^`]+)`(?!`)", MANUAL)]
USE = r"(?:^|\()(memtrack [a-z].*?)(?: -- |\)|$)"


def help_of(*words):
    return subprocess.check_output([BUILD / "memtrack", *words, "--help"], text=True)


def test_the_subcommands_and_their_options_are_those_of_the_help():
    subcommands = re.findall(r"^  ([a-z]+)  ", help_of(), re.M)
    uses = [found[1] for span in CODE if (found := re.search(USE, span))]
    assert {use.split()[1] for use in uses} == set(subcommands)
    for subcommand in subcommands:
        options = set(re.findall(r"--[a-z-]+", help_of(subcommand)))
        own = " ".join(use for use in uses if use.split()[1] == subcommand)
        assert set(re.findall(r"--[a-z-]+", own)) <= options, subcommand
        if subcommand != "run":  # whose options are the settings
            assert [option for option in options if option not in MANUAL] == [], subcommand


def test_the_make_targets_exist():
    rules = subprocess.run(["make", "-qp", "clean"], cwd=ROOT, capture_output=True, text=True)
    named = {found[1] for span in CODE if (found := re.match(r"make ([a-z-]+)", span))}
    assert "check-all" in named
    assert [target for target in named if f"\n{target}:" not in rules.stdout] == []


def keys(value):
    if isinstance(value, dict):
        return set(value).union(*map(keys, value.values()))
    return set().union(*map(keys, value)) if isinstance(value, list) else set()


@pytest.mark.simulator
def test_every_key_of_the_json_is_described(run):
    faulted = run(
        BUILD / "integration" / "kernel_launches" / "kernels", "freed", env={"MEMTRACK_KERNELS": 4}
    )
    refused = run(BUILD / "integration" / "cuda_calls" / "blocks", "out_of_memory")
    found = keys([faulted.report, refused.report])
    assert {"freed_by", "other_processes"} <= found
    assert found - set(re.findall(r"\w+", " ".join(CODE))) == set()


@pytest.mark.slow
@pytest.mark.simulator
def test_the_report_in_the_readme_is_real(run):
    model = require(CACHE / "distilgpt2" / "model.safetensors", "torch").parent
    job = run_pytorch(run, "fine_tune.py", model, env={"CUDA_VISIBLE_DEVICES": 0})

    def rows(text):
        return re.sub(r"[\d.]+ s\b| \(from the nearest sample\)", "", text).splitlines()

    shown = rows(fenced(README, "")[0])
    assert len(shown) > 10
    assert [row for row in shown if row not in rows(job.stderr)] == [], job.stderr
