"""Finished pages as Chromium lays them out and prints them."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
    "--host-resolver-rules=MAP * ~NOTFOUND",
]
# Runs in a page of frames, each of which holds one page on a screen of one size.
MEASURE = """
const texts = elements => [...elements].map(e => e.textContent.replaceAll("\\u00a0", " "));
function measure(frame) {
  const page = frame.contentDocument, all = selector => page.querySelectorAll(selector);
  const facts = {
    text: page.body.innerText,
    width: page.documentElement.scrollWidth,
    tags: [...new Set([...all("*")].map(e => e.localName))],
    firstScreen: texts([...all("main p, main td")].filter(
      e => e.checkVisibility() && e.getBoundingClientRect().bottom <= frame.clientHeight)),
    contents: texts(all("nav a")),
    deadLinks: [...all("a")].map(a => a.getAttribute("href")).filter(h => !page.querySelector(h)),
    numbers: texts(all("h3 .number")),
    terms: texts(all("dt")),
    brokenImages: [...page.images].filter(image => !image.naturalWidth).length,
    tables: Object.fromEntries([...all("table[data-name]")].map(
      table => [table.dataset.name, [...table.rows].map(row => texts(row.cells))])),
  };
  frame.contentWindow.scrollTo(0, page.documentElement.scrollHeight);
  return {...facts, contentsTop: page.querySelector("nav")?.getBoundingClientRect().top};
}
onload = () => {
  document.body.textContent = JSON.stringify([...document.querySelectorAll("iframe")].map(measure));
};
"""


def chromium(folder, *arguments):
    program = shutil.which("chromium")
    if not program:
        pytest.skip("chromium is not installed")
    flags = [*FLAGS, f"--user-data-dir={folder}/profile"]
    if os.geteuid() == 0:
        flags.append("--no-sandbox")
    command = [program, *flags, *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=180, check=True).stdout


def read_pages(folder, *views):
    """Return what MEASURE finds in each view, which is a page with a screen's width and height."""
    frames = [
        f'<iframe width="{width}" height="{height}" style="border: 0" '
        f'srcdoc="{html.escape(page.read_text(encoding="utf-8"))}"></iframe>'
        for page, width, height in views
    ]
    holder = folder / "frames.html"
    head = f'<!doctype html><meta charset="utf-8"><script>{MEASURE}</script>'
    holder.write_text(f"{head}<body>{''.join(frames)}", encoding="utf-8")
    shown = chromium(folder, "--hide-scrollbars", "--dump-dom", holder.as_uri())
    return json.loads(html.unescape(re.search(r"<body>(.*)</body>", shown, re.S)[1]))


def printed_sheets(folder, page):
    """Return the text of each sheet."""
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not installed")
    pdf = folder / "printed.pdf"
    chromium(folder, "--no-pdf-header-footer", f"--print-to-pdf={pdf}", page.as_uri())
    text = subprocess.run(["pdftotext", pdf, "-"], capture_output=True, text=True, check=True)
    return text.stdout.split("\f")[:-1]
