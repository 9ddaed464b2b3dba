"""What a reviewer does with the page, and sees on it."""

import io

import numpy as np
from PIL import Image
from review.numbered import HEIGHT, WIDTH, number_in

import cotube


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def wait_for_frame(page, frame):
    page.wait_for_selector(f'#stage[data-frame="{frame}"]')


def open_video(page, name):
    page.locator("#overview").get_by_text(name, exact=True).click()
    wait_for_frame(page, 0)


def listed(page):
    """The names in the overview, which must all be near the screen."""
    page.wait_for_selector(".card:empty", state="detached")
    return page.locator(".card .name").all_text_contents()


def number_on_screen(page, selector="#stage"):
    shot = page.screenshot(clip=page.locator(selector).first.bounding_box())
    return number_in(np.array(Image.open(io.BytesIO(shot))))


def boxes_on_screen(page, kind="", size=(WIDTH, HEIGHT)):
    """The boxes over the player's picture, in the video's pixels."""
    return page.evaluate(
        """([kind, width, height]) => {
            const picture = document.getElementById("picture").getBoundingClientRect();
            const x = (value) => Math.round(((value - picture.left) / picture.width) * width);
            const y = (value) => Math.round(((value - picture.top) / picture.height) * height);
            return [...document.querySelectorAll(`#stage .box${kind}`)]
                .map((box) => box.getBoundingClientRect())
                .map((box) => [x(box.left), y(box.top), x(box.right), y(box.bottom)]);
        }""",
        [kind, *size],
    )


def tracks_on_screen(page):
    """The numbers of the boxes, from left to right."""
    numbers = map(int, page.locator("#stage .box strong").all_text_contents())
    return [number for _, number in sorted(zip(boxes_on_screen(page, ":has(strong)"), numbers, strict=True))]


def point_at(page, x, y, size=(WIDTH, HEIGHT)):
    stage = page.locator("#stage").bounding_box()
    page.mouse.move(stage["x"] + x * stage["width"] / size[0], stage["y"] + y * stage["height"] / size[1])


def click(page, x, y):
    drag(page, x, y, x, y)


def drag(page, x1, y1, x2, y2, size=(WIDTH, HEIGHT), button="left"):
    point_at(page, x1, y1, size)
    page.mouse.down(button=button)
    point_at(page, x2, y2, size)
    page.mouse.up(button=button)


def go_to(page, frame):
    press(page, "Home", *["Shift+ArrowRight"] * (frame // 10), *["ArrowRight"] * (frame % 10))
    wait_for_frame(page, frame)


def save(page):
    """Save the edits and read the file back."""
    with page.expect_download() as download:
        press(page, "s")
    press(page, "Escape")
    return cotube.load(download.value.path())
