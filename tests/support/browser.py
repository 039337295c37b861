"""Debian's Chromium, without a window."""

import contextlib
import os
import shutil

from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=30_000)

HOSTILE = "</script><!--<img src=x onerror=alert(1)><script>alert(2)</script>\"'&amp;"
QUIET = "--disable-gpu --disable-quic --disable-background-networking --disable-component-update --disable-sync"


@contextlib.contextmanager
def chromium():
    program = shutil.which("chromium")
    assert program, "chromium is not on PATH; `make test` installs it"
    with sync_playwright() as playwright:
        sandbox = os.geteuid() != 0  # It refuses root otherwise.
        yield (
            browser := playwright.chromium.launch(executable_path=program, args=QUIET.split(), chromium_sandbox=sandbox)
        )
        browser.close()


@contextlib.contextmanager
def watched_page(browser, **options):
    """The test fails if the page logs an error, or asks anyone but the server that it came from."""
    context = browser.new_context(timezone_id="UTC", viewport={"width": 1300, "height": 900}, **options)
    page = context.new_page()
    page.errors = []

    def check_request(request):
        if not request.is_navigation_request() and request.url.split("/")[:3] != page.url.split("/")[:3]:
            page.errors.append(request.url)

    page.on("request", check_request)
    page.on("console", lambda message: message.type == "error" and page.errors.append(message.text))
    page.on("pageerror", lambda error: page.errors.append(error.stack))
    page.on("dialog", lambda dialog: (page.errors.append(f"a dialog: {dialog.message}"), dialog.dismiss()))
    yield page
    context.close()
    assert page.errors == []


def visit(page, url):
    """Returns once the view has its figures."""
    document, _, place = url.partition("#")
    if page.url.startswith(f"{document}#") and page.url != url:
        page.evaluate("place => new Promise(done => { onhashchange = () => done(); location.hash = place; })", place)
    else:
        page.goto(url)
    page.wait_for_selector("main:not([aria-busy]) h1")


def rows(page, table):
    cells = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    return page.locator(f"[data-key={table}] tbody tr").evaluate_all(cells)


def readout(page):
    return page.locator("figcaption p, figcaption li").all_text_contents()
