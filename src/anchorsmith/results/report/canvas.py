"""A few shapes, drawn once and written as SVG or as PNG."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Literal

Align = Literal["start", "middle", "end"]
INK = "#1f2933"


@dataclass(frozen=True)
class Shape:
    kind: Literal["rect", "ellipse"]
    x: float
    y: float
    width: float
    height: float
    fill: str | None = None
    stroke: str | None = None


@dataclass(frozen=True)
class Text:
    x: float
    y: float
    """Of the middle of the letters."""
    text: str
    align: Align = "start"
    size: int = 13
    colour: str = INK


@dataclass
class Canvas:
    width: int
    height: int
    description: str
    items: list[Shape | Text] = field(default_factory=list)

    def add(self, *items: Shape | Text) -> None:
        self.items += items

    def svg(self) -> str:
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {self.width} {self.height}" '
            f'role="img" aria-label="{escape(self.description)}" font-family="sans-serif">'
            "<metadata>Drawn by anchorsmith</metadata>"
            f'<rect width="100%" height="100%" fill="white"/>'
            f"{''.join(map(_element, self.items))}</svg>"
        )

    def png(self, scale: int = 2) -> bytes:
        """Drawn at twice the size and reduced, which smooths the edges."""
        from PIL import Image, ImageDraw, ImageFont, PngImagePlugin

        zoom = 2 * scale
        image = Image.new("RGB", (self.width * zoom, self.height * zoom), "white")
        draw = ImageDraw.Draw(image)
        for item in self.items:
            x = item.x * zoom
            y = item.y * zoom
            if isinstance(item, Text):
                anchor = {"start": "lm", "middle": "mm", "end": "rm"}[item.align]
                draw.text(
                    (x, y), item.text, item.colour, ImageFont.load_default(item.size * zoom), anchor
                )
            else:
                outline = draw.rectangle if item.kind == "rect" else draw.ellipse
                corners = x, y, x + item.width * zoom, y + item.height * zoom
                outline(corners, item.fill, item.stroke, round(1.5 * zoom))
        data = io.BytesIO()
        notes = PngImagePlugin.PngInfo()
        notes.add_text("Comment", "Drawn by anchorsmith")
        image.reduce(2).save(data, "PNG", pnginfo=notes)
        return data.getvalue()


def blend(start: Sequence[int], end: Sequence[int], share: float) -> str:
    """The colour that is this far from one (red, green, blue) to another."""
    mixed = (round(a + (b - a) * share) for a, b in zip(start, end, strict=True))
    return "#{:02x}{:02x}{:02x}".format(*mixed)


def _element(item: Shape | Text) -> str:
    x = item.x
    y = item.y
    if isinstance(item, Text):
        return (
            f'<text x="{x:.1f}" y="{y:.1f}" dy=".35em" text-anchor="{item.align}" '
            f'font-size="{item.size}" fill="{item.colour}">{escape(item.text)}</text>'
        )
    edge = 'shape-rendering="crispEdges"'
    if item.stroke:
        edge = f'stroke="{item.stroke}" stroke-width="1.5"'
    paint = f'fill="{item.fill or "none"}" {edge}'
    rounding = ' rx="50%"' if item.kind == "ellipse" else ""
    size = f'width="{item.width:.2f}" height="{item.height:.2f}"'
    return f'<rect x="{x:.2f}" y="{y:.2f}" {size}{rounding} {paint}/>'
