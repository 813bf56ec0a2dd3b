import html
import os
import re
import shutil
import subprocess
import threading
from base64 import b64decode
from functools import partial
from html.parser import HTMLParser
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from xml.etree import ElementTree

import pandas as pd
import pytest

from brl_pymc import (
    BayesianRuleListClassifier,
    MarkovBlanketClassifier,
    NaiveBayesClassifier,
    TANClassifier,
    load,
    write_report,
)
from tests import small_posterior as small
from tests.hostile import FORMULA, IMAGE, SCRIPT, hostile_fit, hostile_table

CHROMIUM = shutil.which("chromium")


class Page(HTMLParser):
    """A page's text, and the text inside its pictures. It may hold nothing that runs or fetches."""

    def __init__(self, source):
        super().__init__()
        self.text, self.pictures = "", []
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        assert tag not in ("script", "iframe", "a", "i", "object")
        for address in (value for name, value in attributes if name in ("src", "href")):
            assert address.startswith("data:")
            if tag == "img":
                svg = ElementTree.fromstring(b64decode(address.split(",")[1]))
                self.pictures.append("".join(svg.itertext()))

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "page.html"
    hostile_fit().report(path)
    return path


def test_the_page_holds_the_list_the_verdicts_and_the_settings_as_text(path):
    page, model = Page(path.read_text(encoding="utf-8")), hostile_fit()
    wanted = [*model.rule_list_.clauses, model.convergence_.verdict, "No misfit", "random_state"]
    assert [text for text in [*wanted, SCRIPT, IMAGE, "{{7*7}}"] if text not in page.text] == []
    assert f"{model.rule_list_.probabilities[0].max():.1%}" in page.text
    assert len(page.pictures) == 7
    assert FORMULA in page.pictures[0]


@pytest.mark.parametrize("network", [NaiveBayesClassifier, TANClassifier, MarkovBlanketClassifier])
def test_a_networks_page_has_its_graph_tables_and_checks(network, tmp_path):
    X, y = hostile_table()
    model = network().fit(X, y)
    page = Page(model.report(tmp_path / "page.html", X, y).html)
    assert len(page.pictures) == 3
    assert "Apparent scores: these 600 rows" in page.text
    assert f"{100 * model.probability_table(SCRIPT)['probability'].max():.1f}" in page.text


def test_without_rows_the_page_says_what_is_missing(tmp_path):
    hostile_fit().save(tmp_path / "model.nc")
    saved = Page(load(tmp_path / "model.nc").report(tmp_path / "page.html").html).text
    network = Page(TANClassifier().fit(*hostile_table()).report(tmp_path / "page.html").html).text
    assert hostile_fit().rule_list_.clauses[0] in saved
    assert "saved without its training rows" in saved
    for text in (saved, network):
        assert "Not run" in text
        assert "No misfit" not in text


def test_plain_draws_that_have_not_converged_say_so_first(tmp_path):
    short = small.sampled().isel(draw=slice(20), missing_dims="ignore")
    report = write_report(short, tmp_path / "page.html", small.X, small.Y)
    assert "NOT converged" in report.html.split("</header>")[0]
    assert html.unescape(re.search('srcdoc="([^"]*)"', report._repr_html_())[1]) == report.html


@pytest.mark.filterwarnings("ignore:No condition", "error::RuntimeWarning")
@pytest.mark.parametrize("model", [BayesianRuleListClassifier(), MarkovBlanketClassifier()])
def test_a_model_with_nothing_to_say_still_gets_a_page(model, tmp_path):
    X, y = pd.DataFrame({"same": [1] * 4}), [0, 1, 0, 1]
    report = model.fit(X, y).report(tmp_path / "page.html", X, y)
    assert "no subgroup has 10 rows" in Page(report.html).text


@pytest.mark.skipif(CHROMIUM is None, reason="chromium is not on PATH")
def test_a_browser_draws_every_picture_runs_nothing_and_asks_for_nothing_more(path, tmp_path):
    shutil.copy(path, tmp_path)
    (tmp_path / "frame.html").write_text(
        """<link rel="icon" href="data:,"><iframe src="page.html" width="900" onload="
        const page = this.contentDocument, root = page.documentElement;
        const drawn = [...page.images].filter(image => image.naturalWidth > 100).length;
        const found = [drawn, page.scripts.length, root.scrollWidth > root.clientWidth, page.title];
        document.body.append('found ' + found.join());"></iframe>"""
    )
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            requests.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            shown = browse(
                f"http://127.0.0.1:{server.server_port}/frame.html", tmp_path / "profile"
            )
        finally:
            server.shutdown()
    assert f"found 7,0,false,Bayesian rule list for {hostile_fit().target_}" in html.unescape(shown)
    assert requests == ["/frame.html", "/page.html"]


def browse(address, profile):
    disabled = ["gpu", "quic", "background-networking", "component-update", "sync"]
    flags = ["--headless", "--no-first-run", *(f"--disable-{part}" for part in disabled)]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")
    command = [CHROMIUM, *flags, f"--user-data-dir={profile}", "--dump-dom", address]
    return subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
