"""Where things are on the page, and what its timeline has drawn."""

WHAT, SIZE = "#rows .line td:nth-child(3)", "#rows .line td:nth-child(1)"
ROLE = "#rows .role"
BOXES, PEAKS = "#flame button", "#peak strong"
BLUE, ORANGE, DANGER = [0, 114, 178, 255], [230, 159, 0, 255], [184, 74, 0, 255]


def point(browser, selector, share, left=0, right=0):
    """On the screen, a share of the way across an element, within its margins."""
    (box,) = browser.each(selector, "e.getBoundingClientRect().toJSON()")
    x = box["left"] + left + share * (box["width"] - left - right)
    return x, box["top"] + box["height"] / 2


def plot_point(browser, share):
    """Where on the screen a share of the time in view is."""
    return point(browser, "#plot", share, *browser.evaluate("[PLOT.left, PLOT.right]"))


def heights(browser, colour):
    """The pixels of this colour in each column of the timeline."""
    script = """((canvas, colour) => {
        const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
        const counts = new Array(canvas.width).fill(0);
        for (let at = 0; at < data.length; at += 4)
            if (colour.every((value, part) => data[at + part] === value))
                counts[(at / 4) % canvas.width]++;
        return counts;
    })(document.getElementById("chart"), arguments[0])"""
    return browser.evaluate(script, colour)


def tallest(browser, colour):
    return max(heights(browser, colour))


def labels(browser):
    """{words: x} for what the timeline writes when it is drawn again."""
    script = """((pen, written) => {
        pen.fillText = (words, x) => written.push([words, x]);
        dispatchEvent(new Event("resize"));
        delete pen.fillText;
        dispatchEvent(new Event("resize"));
        return written;
    })(document.getElementById("chart").getContext("2d"), [])"""
    return dict(browser.evaluate(script))


def legend(browser):
    """{band: MiB} at the chosen moment."""
    rows = browser.each("#legend li", "[e.childNodes[1].data, e.lastChild.textContent.split(' ')]")
    units = {"B": 2**-20, "KiB": 2**-10, "MiB": 1, "GiB": 2**10}
    return {name: float(size) * units[unit] for name, (size, unit) in rows}


def exact_sizes(browser):
    return [int(title.split()[0].replace(",", "")) for title in browser.each(SIZE, "e.title")]
