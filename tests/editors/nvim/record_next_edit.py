"""Remakes docs/images/next-edit.svg: a real Neovim and build/foretype, with no model, rename a function in two files.

Run it as `.venv/bin/python tests/editors/nvim/record_next_edit.py`. The frames are Neovim's own; the pauses between
them are set here, and the caption names the key that comes next.
"""

import os
import subprocess
import tempfile
from html import escape
from itertools import groupby
from pathlib import Path

from embedded_nvim import PROJECT, Nvim

PROGRAM = Path(os.environ.get("FORETYPE_BINARY", PROJECT / "build/foretype"))
COLUMNS, ROWS = 80, 14
CELL_WIDTH, CELL_HEIGHT, MARGIN = 9, 20, 12
FILES = {
    "cart.py": """\
def total(items):
    return sum(item.price * item.count for item in items)


def shipping(items):
    return 0 if total(items) >= 50 else 5


def amount_due(items):
    return total(items) + shipping(items)
""",
    "receipt.py": """\
from cart import shipping, total


def print_receipt(items):
    for item in items:
        print(item.name, item.price)
    print("Goods", total(items))
    print("Shipping", shipping(items))
""",
}


class Recorder(Nvim):
    """Also keeps the colours and the cursor, and turns the screen into SVG."""

    def __init__(self, folder):
        self.styles, self.colours, self.cursor = {0: {}}, (0, 0), (0, 0)
        self.shots = []
        super().__init__(folder, COLUMNS, ROWS)
        self.call("nvim_command", "highlight clear")

    def draw(self, event, arguments, now):
        if event == "hl_attr_define":
            self.styles[arguments[0]] = arguments[1]
        elif event == "default_colors_set":
            self.colours = arguments[:2]
        elif event == "grid_cursor_goto":
            self.cursor = arguments[1:]
        super().draw(event, arguments, now)

    def run_as_svg(self, row, column, text, style):
        front, back = style.get("foreground", self.colours[0]), style.get("background", self.colours[1])
        front, back = (back, front) if style.get("reverse") else (front, back)
        x, y, width = column * CELL_WIDTH, row * CELL_HEIGHT, len(text) * CELL_WIDTH
        if back != self.colours[1]:
            yield f'<path d="M{x} {y}h{width}v{CELL_HEIGHT}H{x}z" fill="#{back:06x}"/>'
        if words := text.strip():
            # Each run is fitted to its cells, since the reader's monospace font may have another width.
            place = f'x="{x + text.index(words) * CELL_WIDTH}" y="{y + 15}" textLength="{len(words) * CELL_WIDTH}"'
            weight = ' font-weight="bold"' if style.get("bold") else ""
            yield f'<text {place} fill="#{front:06x}"{weight}>{escape(words).replace(" ", chr(0xA0))}</text>'
        if style.get("strikethrough"):
            yield f'<path d="M{x} {y + 10.5}h{width}" stroke="#{front:06x}"/>'

    def shoot(self, seconds, caption):
        assert self.screen
        parts = []
        for row, cells in enumerate(self.cells):
            column = 0
            for highlight, run in groupby(cells, lambda cell: cell[1]):
                text = "".join(character for character, _ in run)
                parts += self.run_as_svg(row, column, text, self.styles[highlight])
                column += len(text)
        x, y = self.cursor[1] * CELL_WIDTH, self.cursor[0] * CELL_HEIGHT
        width = 2 if self.eval("mode()") == "i" else CELL_WIDTH
        parts.append(f'<path d="M{x} {y}h{width}v{CELL_HEIGHT}H{x}z" fill="#fff" opacity=".55"/>')
        parts += self.run_as_svg(ROWS, (COLUMNS - len(caption)) // 2, caption, {"foreground": 0xFCE094, "bold": True})
        self.shots.append((seconds, "".join(parts)))

    def film(self):
        """The frames lie side by side, and the strip moves one frame at a time."""
        width, height = COLUMNS * CELL_WIDTH + 2 * MARGIN, (ROWS + 1) * CELL_HEIGHT + 2 * MARGIN
        length_s, start_s, steps, frames = sum(seconds for seconds, _ in self.shots), 0, [], []
        for index, (seconds, shot) in enumerate(self.shots):
            steps.append(f"{100 * start_s / length_s:.2f}%{{transform:translateX({-index * width}px)}}")
            frames.append(f'<g transform="translate({index * width + MARGIN} {MARGIN})">{shot}</g>\n')
            start_s += seconds
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
            'font-family="DejaVu Sans Mono,Menlo,Consolas,monospace" font-size="15">\n'
            "<title>After a function is renamed in Neovim, Tab leads to each of its uses in two files</title>\n"
            f"<style>#strip{{animation:play {length_s:.2f}s step-end infinite}}"
            f"@keyframes play{{{''.join(steps)}}}</style>\n"
            f'<rect width="100%" height="100%" rx="6" fill="#{self.colours[1]:06x}"/>\n'
            f'<g id="strip">\n{"".join(frames)}</g>\n</svg>\n'
        )


def rename(nvim):
    nvim.press("w")
    nvim.shoot(1.2, "Rename a function")
    for key in ["ciw", *"subtotal", "<Esc>"]:
        nvim.press(key)
        nvim.shoot(0.12, "Rename a function")
    for _ in range(4):
        nvim.see("Tab jump")
        is_elsewhere = "edit in" in nvim.screen
        nvim.shoot(2 if is_elsewhere else 1.2, "Tab jumps to the other file" if is_elsewhere else "Tab jumps")
        nvim.press("<Tab>")
        nvim.see("Tab accept")
        nvim.shoot(1.2, "Tab accepts")
        nvim.press("<Tab>")
    nvim.shoot(2.5, "Every use is renamed")


def main():
    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder, "shop")
        subprocess.run(["git", "init", "--quiet", project], check=True)
        for name, text in FILES.items():
            (project / name).write_text(text)
        for variable in ["HOME", *(f"XDG_{kind}_HOME" for kind in ("CONFIG", "CACHE", "STATE", "DATA"))]:
            os.environ[variable] = folder
        os.environ["XDG_RUNTIME_DIR"] = folder
        nvim = Recorder(project)
        try:
            nvim.call("nvim_command", "set number noruler shortmess+=I fillchars=eob:\\ ")
            nvim.set_up({"cmd": str(PROGRAM), "settings": {"model": f"{folder}/none.gguf"}})
            nvim.lua("require('foretype.config').options.notify = function() end")
            nvim.call("nvim_command", "silent edit cart.py")
            nvim.wait_for(lambda: nvim.state == "error", "the server to find no model")
            rename(nvim)
            (PROJECT / "docs/images/next-edit.svg").write_text(nvim.film())
        finally:
            nvim.close()
            subprocess.run([PROGRAM, "stop"], capture_output=True)


if __name__ == "__main__":
    main()
