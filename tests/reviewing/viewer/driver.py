"""Works the viewer as a reader does, and reads what the screen shows."""

import re
from base64 import b64decode

import cv2
import numpy as np


class Driver:
    def __init__(self, page):
        self.page = page

    def settled(self):
        """Wait until every picture is sharp, and no answer is on its way."""
        self.page.wait_for_selector("#stage:has(.pane):not(:has([aria-busy=true]))")
        self.page.wait_for_selector("#saving:not(:has-text('Saving…'))")
        return self

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.settled()

    def click(self, command):
        self.page.click(f"[data-command={command}]")
        self.settled()

    def drag(self, start, step, button="left"):
        self.page.mouse.move(*start)
        self.page.mouse.down(button=button)
        self.page.mouse.move(*np.add(start, step).tolist(), steps=2)
        self.page.mouse.up(button=button)
        self.settled()

    def text(self, selector):
        return self.page.inner_text(selector)

    def wait_for(self, selector, words):
        self.page.locator(selector, has_text=words).wait_for()

    def measures(self):
        lines = self.text("#measures").splitlines()
        return dict(zip(lines[::2], lines[1::2], strict=True))

    def window(self):
        width, level = re.findall(r"window (\d+), level (\d+)", self.text("#notes"))[0]
        return int(width), int(level)

    def hung(self):
        return self.page.locator(".caption b").all_inner_texts()

    def box(self, selector):
        """Return an element's edges on the screen, without the width of its line."""
        edges = (
            "e => { const r = e.getBoundingClientRect(); return [r.x, r.y, r.right, r.bottom]; }"
        )
        return np.array(self.page.locator(selector).evaluate(edges))

    def middle(self, selector):
        return self.box(selector).reshape(2, 2).mean(axis=0).tolist()

    def greys(self, pane=0):
        address = self.page.locator(".pane canvas").nth(pane).evaluate("each => each.toDataURL()")
        png = np.frombuffer(b64decode(address.partition(",")[2]), np.uint8)
        return cv2.imdecode(png, cv2.IMREAD_GRAYSCALE).astype(int)
