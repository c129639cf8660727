"""`glyphparts serve`, over HTTP and in a browser."""

import io
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest
from flow_helpers import OFFLINE, find_program
from playwright.sync_api import expect, sync_playwright
from served import Client, serving
from test_read import line
from test_transcripts import numbers

import glyphparts
from glyphparts.inputs.labels import read_transcribed_images
from glyphparts.storage.model_file import BUNDLED_MODEL


def png(image, **options):
    image.save(file := io.BytesIO(), **{"format": "PNG", **options})
    return file.getvalue()


@pytest.fixture(scope="module")
def home(sans_font, tmp_path_factory):
    home = tmp_path_factory.mktemp("served")
    (home / "images").mkdir()
    for name in ("images/=a.png", "secret.png"):
        line(sans_font, "Gate 27").save(home / name)
    (home / "images/link.png").symlink_to(home / "secret.png")
    shutil.copy(BUNDLED_MODEL, home / "current.model")
    return home


@pytest.fixture(scope="module")
def address(home):
    with serving(home / "images", "--model", home / "current.model") as address:
        yield address


@pytest.fixture
def ask(address):
    return Client(address)


@pytest.mark.parametrize("command", ["classify", "read", "spot"])
def test_the_answer_is_the_commands_record(ask, sans_font, command):
    image = line(sans_font, "7" if command == "classify" else "Gate 27", margin=12)
    expected = getattr(glyphparts, command)(image).record() | {"image": "-"}
    assert ask(f"/{command}", png(image)) == (200, expected)
    assert "requestBody" in ask("/openapi.json")[1]["paths"][f"/{command}"]["post"]


def test_options_and_several_pages(ask, sans_font):
    first, second = line(sans_font, "Gate 27"), line(sans_font, "Gate 4")
    assert ask("/spot?pattern=" + quote(r"\d+"), png(first))[1]["text"] == "27"
    _, pages = ask("/read", png(first, format="TIFF", save_all=True, append_images=[second]))
    assert [(each["page"], each["text"]) for each in pages] == [(1, "Gate 27"), (2, "Gate 4")]


@pytest.mark.parametrize(
    ("route", "cut", "cause"),
    [
        ("/read", 0, "empty"),
        ("/spot", 3, "not a PNG"),
        ("/classify", 90, "truncated"),
        ("/read?pattern=(", None, "not a regular"),
        ("/read?min_confidence=x", None, "number"),
        ("/read?explain=x", None, "explain"),
        ("/spot?region=1", None, "X,Y,W,H"),
    ],
)
def test_a_bad_request_gets_its_cause(ask, sans_font, route, cut, cause):
    status, answer = ask(route, png(line(sans_font, "Gate"))[:cut])
    assert (status, cause in answer["error"]) == (422, True)


def test_a_body_over_the_limit_is_refused_before_it_is_sent(ask):
    assert ask("/read", b"", Content_Length=str(10**9))[0] == 413


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://example.org"},
        {"Origin": "null"},
        {"Host": "example.org"},
        {"Sec_Fetch_Site": "cross-site"},
    ],
)
def test_other_sites_pages_are_refused(ask, headers):
    assert (ask("/status")[0], ask("/status", **headers)[0]) == (200, 403)


def test_no_file_outside_the_folder_is_touched(ask, home):
    for name in ("../secret.png", str(home / "secret.png"), "link.png"):
        assert ask(f"/picture?path={quote(name)}")[0] == 404
        assert ask("/correction", {"path": name, "text": "x"}, "PUT")[0] == 404
    (home / "chars.txt").write_text("Gate27")
    assert (
        ask(f"/read?charset={quote(str(home / 'chars.txt'))}", (home / "secret.png").read_bytes())[
            0
        ]
        == 422
    )


def test_corrections_stay_text_and_keep_what_their_owner_wrote(ask, home):
    table = home / "images/corrections.csv"
    table.write_text("path;text\nother.png;by hand\n")
    assert ask("/correction", {"path": "=a.png", "text": '=1+2, "x"\n-5'}, "PUT")[0] == 204
    assert "\n'=a.png,\"'=1+2" in table.read_text()
    assert [each.label for each in read_transcribed_images(table)] == ["by hand", '=1+2, "x"\n-5']
    table.write_text(mine := "path,text,note\nother.png,a,keep me\n")
    assert ask("/correction", {"path": "=a.png", "text": "b"}, "PUT")[0] == 422
    assert table.read_text() == mine


def test_a_replaced_model_is_taken_up_without_a_failed_request(address, home, digits_model):
    body, served = (home / "secret.png").read_bytes(), home / "current.model"

    def send(client):
        ask, answers = Client(address), []
        for turn in range(30):
            if (client, turn) == (0, 5):
                served.write_bytes(b"half of a mo")
            if (client, turn) == (0, 15):
                os.replace(shutil.copy(digits_model, home / "next"), served)
            answers.append(ask("/read", body))
        return answers

    with ThreadPoolExecutor(4) as pool:
        answers = [each for own in pool.map(send, range(4)) for each in own]
    assert {status for status, _ in answers} == {200}
    assert (answers[14][1]["text"], answers[29][1]["text"][0]) == ("Gate 27", "\ufffd")


def test_the_page_corrects_keeps_teaches_and_reads_better(sans_font, digits_model, tmp_path):
    def picture(text):
        return line(sans_font, text.replace("4", "Ж"))

    (tmp_path / "images").mkdir()
    truth = {f"<b>{i}.png": f"{text}4" for i, text in enumerate(numbers(8, 3))}
    for name, text in truth.items():
        picture(text).save(tmp_path / "images" / name)
    picture("7424").save(new := tmp_path / "new.png")
    model = shutil.copy(digits_model, tmp_path / "meter.model")
    with serving(tmp_path / "images", "--model", model) as address, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_program("chromium"), args=OFFLINE)
        page = browser.new_page(viewport={"width": 390, "height": 800})
        expect.set_options(timeout=240_000)
        page.goto(address)
        expect(page.locator("#rows li")).to_have_count(len(truth))
        for name in page.locator("#rows .name").all_inner_texts():
            page.keyboard.type(f"{truth[name]}\n")
        expect(page.locator("#counts")).to_have_text("8 of 8 checked")
        page.reload()
        expect(page.locator("#rows li.saved")).to_have_count(len(truth))
        page.set_input_files("#file", new)
        expect(page.locator("#answer")).to_contain_text("\ufffd")
        page.click("#teach")
        expect(page.locator("#outcome")).to_contain_text("% before")
        page.select_option("#kind", "read")
        expect(page.locator("#answer")).to_have_text("7424")
        assert page.locator("#marks text").all_text_contents() == list("7424")
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert glyphparts.read(new, tmp_path / "meter-taught-1.model").text == "7424"
    assert (tmp_path / "meter.model").read_bytes() == digits_model.read_bytes()
