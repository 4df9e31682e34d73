"""The page's colours, as Chromium paints them for each kind of colour vision."""

import itertools
import math

import pytest
from integration.web_page.pages import ROLE_SITES, MiB, process, process_with_roles

pytestmark = pytest.mark.slow

OWNERS = 8
ROLES = ["weights", "optimizer", "kv_cache", "unknown", "gradients", "activations", "temporaries"]
LEAST_DIFFERENCE = 10  # CIE 1976; about 2.3 can just be noticed
LEAST_CONTRAST = 4.5  # WCAG 2, level AA
PIXELS = """createImageBitmap(
    new Blob([Uint8Array.from(atob(arguments[0]), (letter) => letter.charCodeAt(0))]))
    .then((picture) => {
        const pen = new OffscreenCanvas(picture.width, picture.height).getContext("2d");
        pen.drawImage(picture, 0, 0);
        return [...document.querySelectorAll("#legend .swatch")].map((swatch) => {
            const { x, y } = swatch.getBoundingClientRect();
            return [...pen.getImageData(x + 5, y + 5, 1, 1).data.slice(0, 3)];
        });
    })"""
# Each text's colour, and the nearest background behind it.
INKS = """[...document.querySelectorAll("body :not(script, #flame *)")]
    .filter((e) => e.offsetParent && [...e.childNodes].some((node) => node.data?.trim()))
    .map((e) => {
        let ground = e;
        while (getComputedStyle(ground).backgroundColor.endsWith(", 0)"))
            ground = ground.parentNode;
        return [getComputedStyle(e).color, getComputedStyle(ground).backgroundColor]
            .map((colour) => colour.match(/\\d+/g).map(Number));
    })"""


def xyz(rgb):
    """Of an sRGB colour, as shares of white's."""
    linear = [v / 255 / 12.92 if v <= 10 else ((v / 255 + 0.055) / 1.055) ** 2.4 for v in rgb]
    rows = (0.4124, 0.3576, 0.1805), (0.2126, 0.7152, 0.0722), (0.0193, 0.1192, 0.9505)
    return [sum(a * b for a, b in zip(row, linear)) / sum(row) for row in rows]


def lab(rgb):
    x, y, z = (v ** (1 / 3) if v > 0.008856 else 7.787 * v + 16 / 116 for v in xyz(rgb))
    return 116 * y - 16, 500 * (x - y), 200 * (y - z)


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("roles", [[], ROLES], ids=["owners", "roles"])
def test_colour_blind_readers_can_tell_the_bands_apart(browser, show, scheme, roles):
    job = process([(1, 0)])
    (device,) = job["devices"]
    owners = 2 if roles else OWNERS
    device["bands"] = [{"owner": f"library{n}", "part": "blocks"} for n in range(owners)]
    device["moments"][0]["bands"] = [(100 - n) * MiB for n in range(owners)]
    device["roles"], device["moments"][0]["roles"] = roles, [MiB] * len(roles)
    show(job, scheme=scheme)
    seen = {}
    for vision in ("protanopia", "deuteranopia", "tritanopia", "none"):
        browser.devtools("Emulation.setEmulatedVisionDeficiency", type=vision)
        seen[vision] = browser.evaluate(PIXELS, browser.screenshot())
    assert seen["protanopia"] != seen["none"] and len(seen["none"]) == owners + len(roles)
    alike = [
        (vision, a, b, round(difference, 1))
        for vision, colours in seen.items()
        for (a, first), (b, second) in itertools.combinations(enumerate(colours), 2)
        if (difference := math.dist(lab(first), lab(second))) < LEAST_DIFFERENCE
    ]
    assert alike == []


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_stands_out_from_its_ground(browser, show, scheme):
    finding = {"kind": "oom", "device": "cuda:0", "bytes": MiB, "message": "No room."}
    verdict = [{"title": title, "text": "So it is."} for title in ("Cause", "Fix", None)]
    job = process_with_roles(findings=[finding], heading="It ran out", verdict=verdict)
    show(job, process(), scheme=scheme, sites=ROLE_SITES)
    browser.click("#rows .line")
    inks = browser.evaluate(INKS)
    assert len(inks) > 50
    for pair in inks:
        darker, lighter = sorted(xyz(colour)[1] + 0.05 for colour in pair)
        assert lighter / darker >= LEAST_CONTRAST, pair
