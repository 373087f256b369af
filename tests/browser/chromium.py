"""Drives a headless Chromium over the DevTools protocol, through a pair of pipes."""

import base64
import fcntl
import json
import os
import select
import subprocess
from pathlib import Path
from typing import Any

PATIENCE_SECONDS = 120


class Chromium:
    """One tab. `problems` collects its errors, and `requests` the addresses that it asked for."""

    def __init__(self, profile: Path) -> None:
        commands, self.to_browser = os.pipe()
        self.from_browser, answers = os.pipe()

        def place_pipes() -> None:
            # Chromium reads descriptor 3 and writes descriptor 4.
            spares = [fcntl.fcntl(end, fcntl.F_DUPFD, 10) for end in (commands, answers)]
            os.dup2(spares[0], 3)
            os.dup2(spares[1], 4)

        flags = ["--headless", "--remote-debugging-pipe", f"--user-data-dir={profile}"]
        flags += ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
        flags += ["--no-first-run", "--host-resolver-rules=MAP * ~NOTFOUND"]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")  # Chromium will not start as root without it.
        self.process = subprocess.Popen(
            ["chromium", *flags, "about:blank"],
            preexec_fn=place_pipes,
            close_fds=False,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        os.close(commands)
        os.close(answers)
        self.unread = b""
        self.sent = 0
        self.session: dict[str, str] = {}
        self.loaded = False
        self.problems: list[str] = []
        self.requests: list[str] = []
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = self.call("Target.attachToTarget", targetId=target, flatten=True)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")

    def close(self) -> None:
        os.close(self.to_browser)
        try:
            self.process.wait(10)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
        os.close(self.from_browser)

    def receive(self) -> Any:
        while b"\0" not in self.unread:
            ready, _, _ = select.select([self.from_browser], [], [], PATIENCE_SECONDS)
            chunk = os.read(self.from_browser, 1 << 20) if ready else b""
            if not chunk:
                raise RuntimeError("Chromium stopped answering")
            self.unread += chunk
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        event, details = message.get("method"), message.get("params")
        if event == "Page.loadEventFired":
            self.loaded = True
        elif event == "Network.requestWillBeSent":
            self.requests.append(details["request"]["url"])
        elif event == "Runtime.exceptionThrown" or (
            event == "Log.entryAdded" and details["entry"]["level"] == "error"
        ):
            self.problems.append(json.dumps(details)[:1000])
        return message

    def call(self, method: str, **params: object) -> Any:
        self.sent += 1
        command = {"id": self.sent, "method": method, "params": params, **self.session}
        os.write(self.to_browser, json.dumps(command).encode() + b"\0")
        while (message := self.receive()).get("id") != self.sent:
            pass
        if "error" in message:
            raise RuntimeError(f"{method}: {message['error']}")
        return message["result"]

    def evaluate(self, expression: str) -> Any:
        answer = self.call(
            "Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True
        )
        if "exceptionDetails" in answer:
            raise RuntimeError(f"{expression}: {answer['result'].get('description')}")
        return answer["result"].get("value")

    def settle(self) -> None:
        """Waits until the page has drawn all that it was asked to."""
        frame = "new Promise(requestAnimationFrame)"
        self.evaluate(f"{frame}.then(() => {frame}).then(() => {frame})")

    def open(self, page: Path, width: int = 1400) -> None:
        self.call(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=1000,
            deviceScaleFactor=1,
            mobile=False,
        )
        self.settle()
        self.loaded = False
        self.requests = []
        self.call("Page.navigate", url=page.resolve().as_uri())
        while not self.loaded:
            self.receive()
        self.settle()

    def mouse(self, kind: str, x: float, y: float, **more: object) -> None:
        self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, **more)
        self.settle()

    def box(self, selector: str) -> Any:
        """Scrolls to an element, and returns its place in the window."""
        found = f"document.querySelector({json.dumps(selector)})"
        self.evaluate(f"{found}.scrollIntoView({{block: 'center'}})")
        return self.evaluate(f"{found}.getBoundingClientRect().toJSON()")

    def click(self, selector: str) -> None:
        box = self.box(selector)
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        for kind in ("mousePressed", "mouseReleased"):
            self.mouse(kind, x, y, button="left", clickCount=1)

    def screenshot(self, path: Path) -> None:
        size = self.call("Page.getLayoutMetrics")["cssContentSize"]
        shot = self.call(
            "Page.captureScreenshot", captureBeyondViewport=True, clip={**size, "scale": 1}
        )
        path.write_bytes(base64.b64decode(shot["data"]))
