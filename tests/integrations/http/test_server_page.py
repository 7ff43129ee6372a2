import json
import shutil

import pytest

import ner_mtl

CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")

FLAGS = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-sync"]
FLAGS += ["--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
MARKUP = "<img src=x onerror=\"document.title='run'\"></p><script>document.title='run'</script>&amp;"


@pytest.fixture(scope="module")
def tab():
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS).new_page()


@pytest.fixture
def visit(tab):
    """Open a server's page. It must ask nothing of another address, and break no rule of its CSP."""
    faults, urls = [], []
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "console": lambda message: "status of 4" in message.text or faults.append(message.text),
        "request": lambda request: request.url.startswith(urls[0]) or faults.append(request.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)

    def open_page(api):
        urls.append(api.url)
        assert "default-src 'none'" in tab.goto(api.url).headers["content-security-policy"]
        tab.wait_for_selector("#task option", state="attached")
        return tab

    yield open_page
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert not faults


def tag(page, text, status):
    page.fill("#text", text)
    page.press("#text", "Control+Enter")
    page.wait_for_selector(f"#status:has-text('{status}')")


def rows(page, table):
    return page.eval_on_selector_all(
        f"#{table} tbody tr", "rows => rows.map(r => [...r.cells].map(c => c.textContent))"
    )


def test_entities_are_marked_among_emoji_and_markup(visit, api, shipped):
    page, text = visit(api), f"😀😀 Ольга Соколова живёт в Вологде.\n{MARKUP}\n𝒜 Иван Петров уехал."
    tag(page, text, "entities")
    entities = shipped(text).entities
    assert {"Вологда", "Иван Петров"} <= {entity.normal for entity in entities}
    assert page.text_content("#marked") == text
    assert page.locator("mark").all_text_contents() == [entity.text for entity in entities]
    for (_, *cells, score), entity in zip(rows(page, "entities"), entities, strict=True):
        assert cells == [entity.text, entity.label, entity.normal]
        assert float(score) == pytest.approx(entity.score, abs=0.001)
    assert page.title() == "ner_mtl" and not page.locator("#results img, #results script").count()
    assert page.is_hidden("#relations") and page.is_disabled("#example")


def test_nesting_and_relations_with_markup_in_every_name(visit, start_server, relations_model, tmp_path):
    manifest = shutil.copytree(relations_model, tmp_path / "model") / "model.json"
    content, task = manifest.read_text("utf-8"), f"a, {MARKUP}"
    content = content.replace('"name": "nested"', f'"name": {json.dumps(task)}')
    content = content.replace('"default_task": "nested"', f'"default_task": {json.dumps(task)}')
    for label in "ORG", "WORKS_AT":
        content = content.replace(f'"{label}"', json.dumps(label + MARKUP))
    manifest.write_text(content, "utf-8")
    page = visit(start_server(ner_mtl.load(manifest.parent, task)))
    tag(page, "Бовгук работает в банке города Лукино.", "3 entities, 2 relations")
    assert page.locator("#task option").all_text_contents() == [task, "mlp", "crf"]
    assert page.text_content("mark mark") == "Лукино"
    assert page.get_attribute("mark:has(mark)", "data-label") == "ORG" + MARKUP
    assert rows(page, "relations")[0][:3] == ["Бовгук\xa0#1", "WORKS_AT" + MARKUP, "банке города Лукино\xa0#2"]
    page.hover("#relations tbody tr")
    assert page.locator(".lit").all_text_contents() == ["Бовгук", "банке города Лукино"]
    assert page.title() == "ner_mtl" and not page.locator("main img, main script").count()
    page.set_viewport_size({"width": 340, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 340


def test_the_keyboard_is_enough(visit, api):
    page = visit(api)
    page.focus("#text")
    for key in "Tab", "Tab", "Tab", "Enter":
        page.keyboard.press(key)
    page.wait_for_selector("#status:has-text('entities')")
    for key in "Tab", "Tab", "ArrowDown":
        page.keyboard.press(key)
    assert page.locator(".lit").all_text_contents() == [rows(page, "entities")[1][1]]
    page.press("#task", "End")
    page.wait_for_selector("#status:has-text('words')")
    assert rows(page, "entities")[0][1:3] == ["Ольга", "PROPN"]


def test_long_tables_grow_on_request_and_a_refusal_is_shown(visit, start_server):
    page = visit(start_server(ner_mtl.load(task="pos"), max_body=5000))
    tag(page, "да " * 510, "510 words")
    assert len(rows(page, "entities")) == 500
    page.click("#entities button")
    assert len(rows(page, "entities")) == 510 and page.is_hidden("#entities button")
    tag(page, "да " * 2000, "over the limit of 5000 bytes")
    assert page.is_hidden("#results")
