import datetime
import json
import os
import re
import shutil
import subprocess

import pandas as pd
import pytest

from dga_core import GASES, read_samples
from dga_core._utils.files import CHECKOUT
from dga_core.diagnosis import report
from dga_core.diagnosis.samples import examine
from dga_core.reader.roles import typed_samples

HISTORIES = CHECKOUT / "data" / "example_history.csv"
CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


def page_for(samples):
    return report.html_report(examine(typed_samples(samples)), "lab.csv")


def section(page, name):
    return re.search(rf'<h2 id="{name}".*?(?=<h2)', page, re.DOTALL)[0]


def needing_attention(page):
    return re.findall(r'class="name">([^<]+)', section(page, "attention"))


@pytest.fixture(scope="module")
def page():
    return page_for(read_samples(HISTORIES).sample(frac=1, random_state=0))


@pytest.fixture
def without_diagrams(monkeypatch):
    monkeypatch.setattr(report, "_diagrams", lambda *_: [])


def test_transformers_are_ranked_by_their_latest_samples(page):
    assert needing_attention(page) == ["Quarry", "North 2"] and section(page, "attention").count("<svg") == 2
    assert "C2H2 up 34 ppm since the previous sample" in section(page, "attention")
    assert re.findall(r'<summary>.*?class="name">([^<]+)', section(page, "watch"), re.DOTALL) == ["Depot", "Mill"]
    assert "Harbour" in section(page, "quiet") and "2021-06-14" in section(page, "past")
    assert "Wind farm" in section(page, "undiagnosed")
    assert page.count('class="sample superseded') == 3 + 3 + 1 + 2


def test_the_page_is_dated_self_contained_and_has_a_key(page):
    assert str(datetime.date.today().year) in page[: page.index("<nav")] and "<u>below gate</u> doernenburg" in page
    assert all(f"<dt>{code}</dt>" in page for code in re.findall("<u>(.*?)</u>", page))
    assert "data:image/png" in page and "http" not in re.sub(r"base64,[^\"]*", "", page)


def test_only_a_later_diagnosed_sample_supersedes(without_diagrams):
    rows = [
        ("later one failed", "2024-01-01", 900),
        ("later one failed", "2024-02-01", None),
        ("same day", "2024-01-01", 0),
        ("same day", "2024-01-01", 90),
        ("no date", "", 9),
        ("no date", "2024-01-01", 0),
    ]
    page = page_for(pd.DataFrame(rows, columns=["Equipment", "Date", "C2H2"]).assign(**dict.fromkeys(GASES[:4], 1)))
    assert needing_attention(page) == ["later one failed", "same day", "no date"]
    assert section(page, "attention").count("clears nothing") == 1


def test_an_unnamed_copy_of_a_sample_is_not_ranked_again(without_diagrams):
    samples = pd.DataFrame([[h2, 1, 1, 1, 0] for h2 in (9, 5000, 5000, 3000)], columns=GASES, index=range(2, 6))
    page = page_for(samples.assign(Transformer=["East", "East", "", ""]))
    assert needing_attention(page) == ["East", "row 5"] and "1 of the rows name no transformer and repeat" in page


def test_each_entry_says_what_to_do(without_diagrams):
    today = pd.Timestamp.today()
    rows = [("arc", 9, 90), ("old arc", 1200, 90), ("fell", 40, 90), ("fell", 9, 0), ("high", 9, 3)]
    rows += [("rise", 40, 0), ("rise", 9, 0.5), ("blank", 9, None)]
    samples = pd.DataFrame(rows, columns=["Transformer", "Date", "C2H2"]).assign(H2=30, CH4=1, C2H6=1, C2H4=1)
    page = page_for(samples.assign(Date=today - pd.to_timedelta(samples["Date"], unit="D")))
    arc, old = section(page, "attention").split("</article>")[:2]
    assert "Investigate" in arc and "tap changer" in arc and "Stale" not in arc and "3 years old" in old
    assert ">fell<" in section(page, "confirm") and ">blank<" in section(page, "incomplete")
    steps = re.findall(r"<b>([^<]+)\.</b>\s*</span></summary>", section(page, "watch"))
    assert steps == ["Sample more often", "Confirm by a new sample within a month"]
    assert 'id="quiet"' not in page and page.index('id="confirm"') < page.index('id="watch"')


def test_the_top_of_the_page_names_whatever_may_hide_an_arc(without_diagrams):
    rows = [("Twin", 2021, 480, ""), ("Twin", 2022, 0, ""), ("Twin", 2023, 0, ""), ("Ester", 2023, 480, "FR3")]
    rows += [("Unread", 2023, "OVER", ""), ("Retested", 2022, "", ""), ("Retested", 2023, 0, "")]
    samples = pd.DataFrame(rows, columns=["Transformer", "Date", "C2H2", "Fluid"]).assign(H2=60, CH4=1, C2H6=1, C2H4=1)
    page = page_for(read_samples(samples.assign(Date=samples["Date"].map("{}-03-01".format))))
    top = page[: page.index("<nav")]
    assert re.findall("Twin|Ester|FR3|Unread|OVER|Retested", top) == ["Twin", "Ester", "FR3", "Unread", "OVER"]
    assert "480" in section(page, "fallen") and "2023-03-01 has status 2" in section(page, "fallen")


def top_for(rows, *more):
    page = page_for(read_samples(pd.DataFrame(rows, columns=["Transformer", "Date", *GASES, *more], dtype=object)))
    return page[: page.index("<nav")]


@pytest.mark.parametrize("cell", ["185 (confirmed)", "185 J", "182/188", datetime.date(2024, 5, 28), ""])
def test_unread_acetylene_is_at_the_top_although_other_gases_give_a_level(without_diagrams, cell):
    traces = [(f"A{i}", "2024-03-01", 400, 60, 40, 25, f"0.{i} J") for i in range(6)]
    top = top_for([*traces, ("T9", "2024-03-01", 320, 80, 15, 110, cell)])
    assert "T9" in re.search("Not judged in full: [^<]*", top)[0] and "2 more rows were not judged" in top


def test_a_later_sample_does_not_settle_annotated_acetylene(without_diagrams):
    cells = {"Arc": ["85 J", 0, 0], "Trace": ["0,5 J", 0, 0], "Again": [90, 0, 0, "OVER"]}
    rows = [(name, f"202{i}-03-01", 9, 1, 1, 1, cell) for name in cells for i, cell in enumerate(cells[name])]
    assert re.findall(r"Not judged: row \d+ · (\w+)", top_for(rows)) == ["Arc", "Again"]


def test_tap_changers_do_not_crowd_out_a_main_tank(without_diagrams):
    rows = [(f"A{i}", "2024-03-01", 900, 300, 80, 500, 1500, f"OLTC {i // 7}", "") for i in range(35)]
    top = top_for([*rows, ("T9", "2024-03-01", 620, 180, 25, 310, 385, "Main tank", "FR3")], "Compartment", "Fluid")
    assert "T9" in re.search("Not judged: [^<]*", top)[0] and "15 more rows were not judged" in top


def test_a_diagram_holds_no_sample_whose_zone_the_text_withholds():
    assert "data:image" not in page_for([[40, 10, 5, 10, 12]])


def test_a_long_file_says_what_is_left_out(monkeypatch, without_diagrams):
    monkeypatch.setattr(report, "MAX_SAMPLES", 2)
    page = page_for([[1000 * n, 1, 1, 1, 0] for n in range(1, 6)])
    assert needing_attention(page) == ["row 4", "row 3"] and "least urgent 3 samples" in page


@pytest.mark.parametrize("ppm", [[0] * 5, [None] * 5, [5000, 0, 0, 0, 0]])
def test_a_file_with_nothing_to_draw(ppm):
    assert "<h1>" in page_for(pd.DataFrame([ppm], columns=GASES, dtype=float))


def chromium(folder, html, *options):
    if not CHROMIUM:
        pytest.skip("needs chromium on the PATH")
    (folder / "page.html").write_text(html, "utf-8")
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
    flags += ["--disable-component-update", "--disable-sync", f"--user-data-dir={folder / 'profile'}"]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [CHROMIUM, *flags, *options, (folder / "page.html").as_uri()]
    return subprocess.run(command, capture_output=True, check=True, timeout=180, encoding="utf-8").stdout


# Opens the report at each width, with every part unfolded, and lists the numbers that take more than one line.
MEASURE = """<body><script>
const results = {};
for (const width of [390, 1280]) {
  const frame = document.body.appendChild(document.createElement("iframe"));
  frame.width = width;
  const page = frame.contentDocument;
  page.write(REPORT);
  page.close();
  page.querySelectorAll("details").forEach(part => part.open = true);
  const texts = page.createTreeWalker(page.body, NodeFilter.SHOW_TEXT), range = page.createRange(), broken = [];
  let seen = 0;
  while (texts.nextNode()) for (const number of texts.currentNode.data.matchAll(/\\d[\\d.,]*\\d/g)) {
    range.setStart(texts.currentNode, number.index);
    range.setEnd(texts.currentNode, number.index + number[0].length);
    seen += range.getClientRects().length;
    if (range.getClientRects().length > 1) broken.push(number[0]);
  }
  const spilling = [...page.querySelectorAll(".number")].filter(cell => cell.scrollWidth > cell.clientWidth + 1);
  results[width] = {seen, broken, spilling: spilling.map(cell => cell.textContent),
                    scrolls: page.documentElement.scrollWidth > page.documentElement.clientWidth};
}
document.body.textContent = JSON.stringify(results);
</script>"""


def test_no_number_breaks_on_a_wide_or_a_narrow_screen(tmp_path, without_diagrams):
    samples = read_samples(HISTORIES).replace({"Quarry": "Quarry_generator_step_up_transformer_phase_B_spare"})
    samples.loc[10, ["H2", "C2H4"]] = 152_400, 999.25
    script = MEASURE.replace("REPORT", json.dumps(page_for(samples)).replace("</", "<\\/"))
    results = json.loads(re.search("<body>(.*)</body>", chromium(tmp_path, script, "--dump-dom"), re.DOTALL)[1])
    assert list(results) == ["390", "1280"]
    for result in results.values():
        assert result.pop("seen") > 200 and result == {"broken": [], "spilling": [], "scrolls": False}


def test_a_fleet_of_three_hundred_prints_on_a_few_pages(tmp_path):
    if not shutil.which("pdftotext"):
        pytest.skip("needs pdftotext on the PATH")
    samples = read_samples(HISTORIES)
    calm = samples[samples["Transformer"].isin(["North 1", "Mill", "Depot"])]
    copies = [calm.assign(Transformer=calm["Transformer"] + f" no. {copy}") for copy in range(100)]
    chromium(tmp_path, page_for(pd.concat([*copies, samples])), f"--print-to-pdf={tmp_path / 'page.pdf'}")
    text = subprocess.check_output(["pdftotext", tmp_path / "page.pdf", "-"], encoding="utf-8")
    pages = text.split("\f")[:-1]
    assert len(pages) <= 13 and "1. Quarry" in pages[0] and "2. North 2" in pages[0] and "Mill no. 99" in text
