"""A line plot, as SVG."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from math import ceil, floor

from biosift.view.page import escape

_COLOURS = "#0072b2", "#d55e00", "#009e73"
_LEFT, _RIGHT, _TOP, _BOTTOM = 50, 420, 20, 230


def plot_lines(lines: Mapping[str, Sequence[tuple[float, float]]], across: str, up: str) -> str:
    xs, ys = (sorted({point[i] for line in lines.values() for point in line}) for i in (0, 1))
    low, high = floor(ys[0]), floor(ys[-1]) + 1

    def place(x: float, y: float) -> tuple[int, int]:
        right, down = (x - xs[0]) / (xs[-1] - xs[0]), (high - y) / (high - low)
        return round(_LEFT + right * (_RIGHT - _LEFT)), round(_TOP + down * (_BOTTOM - _TOP))

    def text(x: int, y: int, words: object, style: str = 'text-anchor="middle"') -> str:
        return f'<text x="{x}" y="{y + 4}" {style}>{escape(str(words))}</text>'

    parts = [text(place(x, low)[0], _BOTTOM + 14, x) for x in xs]
    parts += [text((_LEFT + _RIGHT) // 2, _BOTTOM + 34, across), text(12, (_TOP + _BOTTOM) // 2, up)]
    for y in range(low, high + 1, ceil((high - low) / 8)):
        level = place(xs[0], y)[1]
        parts += [text(_LEFT - 14, level, y), f'<path d="M{_LEFT} {level}H{_RIGHT}" stroke="#ddd"/>']
    for number, ((label, line), colour) in enumerate(zip(lines.items(), cycle(_COLOURS))):
        points = " ".join("{},{}".format(*place(*point)) for point in line)
        parts += [f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2"/>']
        parts += [text(_RIGHT + 12, _TOP + 18 * number, label, f'fill="{colour}"')]
    frame = (
        'xmlns="http://www.w3.org/2000/svg" viewBox="0 0 520 280" width="520" font-family="sans-serif" font-size="12"'
    )
    return f'<svg {frame}><rect width="520" height="280" fill="white"/>{"".join(parts)}</svg>\n'
