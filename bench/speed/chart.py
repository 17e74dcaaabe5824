"""Draws the table as an SVG. It has no background, and its colours are mid-tones that show on light and dark pages."""

import math
from xml.sax.saxutils import escape

from speed.peers import IK, LLAMA
from speed.report import Line

INK, BLUE, ORANGE, GREEN = "#747d88", "#2f81f7", "#d9730d", "#2da44e"
WIDTH, LEFT, RIGHT, TOP, ROW_HEIGHT = 820, 230, 750, 64, 30
LONGEST_AXIS = 8


def text(x: float, y: float, words: str, anchor: str = "start", colour: str = INK) -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" fill="{colour}">{escape(words)}</text>'


def box(x: float, y: float, width: float, height: float, colour: str, opacity: float = 1) -> str:
    size = f'width="{width:.1f}" height="{height}"'
    return f'<rect x="{x:.1f}" y="{y:.1f}" {size} fill="{colour}" fill-opacity="{opacity}"/>'


def legend() -> list[str]:
    return [
        text(LEFT, 16, f"Speed, as a multiple of {LLAMA}'s"),
        box(LEFT, 28, 18, 12, BLUE),
        text(LEFT + 24, 38, "foretype"),
        box(LEFT + 100, 28, 18, 12, BLUE, 0.25),
        text(LEFT + 124, 38, "physical limit"),
        box(LEFT + 230, 31, 18, 6, ORANGE),
        text(LEFT + 254, 38, IK),
        box(LEFT + 365, 25, 3, 18, GREEN),
        text(LEFT + 375, 38, "target"),
    ]


def chart(table: list[Line]) -> str:
    """Of the rows that llama.cpp ran. A bar ends with the axis, and its label gives the true figure."""
    compared = [(line, line.llama.ratio) for line in table if line.llama]
    longest = max((max(ratio, line.target) for line, ratio in compared), default=1)
    end = min(math.floor(longest) + 1, LONGEST_AXIS)
    bottom = TOP + ROW_HEIGHT * len(compared)

    def length(ratio: float) -> float:
        return (RIGHT - LEFT) * min(ratio, end) / end

    shapes = legend()
    for tick in range(end + 1):
        shapes.append(box(LEFT + length(tick), TOP - 8, 1, bottom - TOP + 8, INK, 1 if tick == 1 else 0.25))
        shapes.append(text(LEFT + length(tick), bottom + 16, LLAMA if tick == 1 else f"{tick}×", "middle"))
    for index, (line, ratio) in enumerate(compared):
        y = TOP + ROW_HEIGHT * index
        shapes.append(text(LEFT - 10, y + 12, f"{line.work}, {line.model}", "end"))
        shapes.append(box(LEFT, y, length(ratio / line.share_of_limit), 13, BLUE, 0.25))
        shapes.append(box(LEFT, y, length(ratio), 13, BLUE))
        if line.ik:
            shapes.append(box(LEFT, y + 14, length(ratio / line.ik.ratio), 6, ORANGE))
        shapes.append(box(LEFT + length(line.target) - 1, y - 3, 3, 19, GREEN))
        shapes.append(text(WIDTH - 10, y + 12, f"{ratio:.2f}×", "end", BLUE))
    size = f'width="{WIDTH}" height="{bottom + 26}" viewBox="0 0 {WIDTH} {bottom + 26}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13" role="img">'
    return "\n".join([opening, f"<title>The speed of foretype beside {LLAMA} and {IK}</title>", *shapes, "</svg>\n"])
