import os
import re
import shutil
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tdspec.literate import all_clauses
from tdspec.literate.maths import MATH_FONTS

ROOT = Path(__file__).parents[2]
BUILDERS = ["mkdocs", pytest.param("zensical", marks=pytest.mark.peer)]


def build(builder, folder):
    command = [sys.executable, "-m", builder, "build", "--strict"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, env={**os.environ, "NO_COLOR": "1"})


def copy_sources(folder):
    for name in ("docs", "spec"):
        shutil.copytree(ROOT / name, folder / name)
    shutil.copy(ROOT / "mkdocs.yml", folder)
    return folder


def built_site(builder, folder):
    done = build(builder, copy_sources(folder))
    assert done.returncode == 0, done.stdout + done.stderr
    return folder / "site"


@pytest.mark.parametrize("builder", BUILDERS)
def test_the_site_builds_strictly_with_every_clause_and_its_evidence(builder, tmp_path):
    site = built_site(builder, tmp_path)
    for clause in all_clauses().values():
        page = (site / "spec" / clause.page / "index.html").read_text(encoding="utf-8")
        section = page.split(f'<h2 id="{clause.id}">')[1].split("<h2")[0]
        assert 'class="badge' in section
        assert section.count('<math display="block"') >= len(clause.formulas)
    pages = {path: path.read_text(encoding="utf-8") for path in site.rglob("*.html")}
    assert [path for path, page in pages.items() if "--8&lt;" in re.sub(r"<[^>]*>| ", "", page)] == []
    assert MATH_FONTS in (site / "assets" / "site.css").read_text(encoding="utf-8")


# Zensical does not check links inside an included file, so the links of spec/ rest on the MkDocs build.
@pytest.mark.parametrize(
    ("builder", "mistake", "named"),
    [
        ("mkdocs", r"$\alhpa$", "alhpa"),
        ("mkdocs", "[a](nowhere.md)", "nowhere"),
        ("mkdocs", "[a](#no-clause)", "no-clause"),
        pytest.param("zensical", r"$\alhpa$", "alhpa", marks=pytest.mark.peer),
    ],
)
def test_a_typo_or_a_broken_link_fails_the_build(builder, mistake, named, tmp_path):
    # One page and no navigation keep this build short.
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs" / "index.md").write_text('--8<-- "page.md"\n')
    (tmp_path / "page.md").write_text(f"# Page\n\n{mistake}\n")
    settings = (ROOT / "mkdocs.yml").read_text(encoding="utf-8").partition("\nnav:")[0]
    (tmp_path / "mkdocs.yml").write_text(settings.replace("watch: [spec]", ""), encoding="utf-8")
    done = build(builder, tmp_path)
    assert done.returncode != 0
    assert named in done.stdout + done.stderr


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    site = built_site("mkdocs", tmp_path_factory.mktemp("site"))
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site)) as server:
        threading.Thread(target=server.serve_forever).start()
        home = f"http://127.0.0.1:{server.server_port}/"
        yield home, [home + page.relative_to(site).as_posix() for page in sorted(site.rglob("index.html"))]
        server.shutdown()


@pytest.mark.browser
def test_maths_is_laid_out_and_search_finds_a_clause(browser_page, served):
    browser_page.goto(served[0] + "spec/q-learning/")
    cases = browser_page.locator(".clause-formula math").first
    brace, line = (cases.locator(part).first.bounding_box() for part in ("mo:text('{')", "mi"))
    assert brace["height"] > 2 * line["height"]
    browser_page.get_by_role("textbox", name="Search").press_sequentially("truncation", delay=50)
    browser_page.locator(".md-search-result__link[href*='episode-ends']").first.click()
    browser_page.wait_for_url("**/episode-ends/**")
    assert browser_page.locator("h1").inner_text().startswith("Episode ends")


@pytest.mark.browser
def test_every_page_fits_a_phone_and_asks_only_localhost(browser_page, served):
    home, pages = served
    outside, failed = [], []

    def only_local(route):
        if route.request.url.startswith(home):
            return route.continue_()
        outside.append(route.request.url)
        return route.abort()

    browser_page.context.route("**/*", only_local)
    browser_page.on("response", lambda response: response.ok or failed.append(response.url))
    browser_page.set_viewport_size({"width": 390, "height": 800})
    for page in pages:
        browser_page.goto(page)
        assert browser_page.evaluate("document.documentElement.scrollWidth") <= 390, page
        prose = browser_page.evaluate(
            "document.querySelectorAll('article code').forEach(code => code.remove()),"
            "document.querySelector('article').innerText"
        )
        assert "$" not in prose, page
    assert (outside, failed) == ([], [])
