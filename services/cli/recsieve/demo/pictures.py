"""A drawing for each simulated item, as an address that holds the picture itself."""

from collections import Counter
from pathlib import Path
from urllib.parse import quote

import polars as pl

_INKS = {
    "Amber": "#b97a0b",
    "Black": "#2b3036",
    "Blue": "#2f6fc0",
    "Copper": "#b0582e",
    "Green": "#2f8a55",
    "Grey": "#6b7480",
    "Red": "#c43d45",
    "White": "#968c7a",
}
_OUTLINES = {  # SVG paths in a square of 24
    "Kettle": "M5 20h13l-2-11H8zM9 9a3 3 0 0 1 6 0M6.5 13L3 10M16.5 11H20v6h-2.5",
    "Skillet": "M2 11h14v2a4 4 0 0 1-4 4H6a4 4 0 0 1-4-4zM16 12l6-2M7 8V6M11 8V5",
    "Teapot": "M8 9h7a6 6 0 0 1 0 10H8A6 6 0 0 1 8 9zM9 9a2.5 2.5 0 0 1 5 0M5.400 14L2 10M17 11c6-2 6 6 0 6",
    "Knife": "M3 19L15 7l3 3c-3 6-9 9-15 9zM15 7l4-4 2 2-4 4",
    "Tent": "M2 20L12 5l10 15zM8.5 20l3.5-7 3.5 7M12 5V3",
    "Backpack": "M6 21V11a6 6 0 0 1 12 0v10zM9 21v-6h6v6M10 5V3h4v2M9 11h6",
    "Lantern": "M8 8h8l1 10H7zM6 21h12v-3H6zM9 8V6a3 3 0 0 1 6 0v2M12 12v3",
    "Hammock": "M3 9c3 10 15 10 18 0-5 5-13 5-18 0zM3 5v15M21 5v15",
    "Jacket": "M9 4L4 6 2 18h3l2-7v10h10V11l2 7h3L20 6l-5-2-3 4zM12 8v13",
    "Scarf": "M5 4c4 2 10 2 14 0v4c-4 3-10 3-14 0zM13 10v9h5V9M13 19v2M15.5 19v2M18 19v2M7 10v5h4v-5",
    "Sweater": "M9 4L4 6 2 18h3l2-7v9h10v-9l2 7h3L20 6l-5-2a3 3 0 0 1-6 0zM7 17h10",
    "Boots": "M6 3h7v9l6 3a3 3 0 0 1 2 3v2H6zM6 17h15M10 7h3M10 10h3",
    "Lamp": "M9 3h6l3 9H6zM12 12v8M8 21h8",
    "Rug": "M5 6h14v12H5zM12 9l4 3-4 3-4-3zM2 8h3M2 12h3M2 16h3M19 8h3M19 12h3M19 16h3",
    "Vase": "M9 3h6c-3 6 3 7 3 12 0 3-2 5-3 6H9c-1-1-3-3-3-6 0-5 6-6 3-12zM6 14h12",
    "Blanket": "M21 6H7a3 3 0 0 0 0 6h14zM21 12H7a3 3 0 0 0 0 6h14zM17 6v12",
    "Headphones": "M4 14h4v7H4zM16 14h4v7h-4zM4 14v-2M20 14v-2M4 12a8 8 0 0 1 16 0",
    "Speaker": "M6 3h12v18H6zM12 11a3.5 3.5 0 1 0 .01 0zM12 6.5v.5",
    "Turntable": "M2 5h20v14H2zM10 7.5a4.5 4.5 0 1 0 .01 0zM10 12h.01M19 8v5l-2 2",
    "Radio": "M3 9h18v11H3zM7 9l10-5M8.5 12a2.5 2.5 0 1 0 .01 0zM14 13h4M14 16h4",
    "Notebook": "M6 3h13v18H6zM4 7h4M4 12h4M4 17h4M11 8h5",
    "Pen": "M4 20l1-5L16 4l4 4L9 19zM14 6l4 4",
    "Desk": "M2 7h20v3H2zM4 10v9M13 10h7v7h-7zM20 17v2M16 13.5h1",
    "Chair": "M8 3h8v8H8zM6 13h12v3H6zM12 16v3M8 21l4-2 4 2",
    "Planter": "M6 13h12l-2 8H8zM12 13V9M12 9c0-4 2-6 6-6 0 4-2 6-6 6zM12 11C8 11 6 9 6 6c4 0 6 2 6 5z",
    "Shears": "M7 15a3 3 0 1 0 .01 0zM17 15a3 3 0 1 0 .01 0zM9 15.5L17 3M15 15.5L7 3",
    "Bench": "M4 6h16v4H4zM2 13h20v2H2zM6 10v3M18 10v3M5 15v4M19 15v4",
    "Trowel": "M7 11h10c0 5-2 8-5 11-3-3-5-6-5-11zM10.5 2h3v6h-3zM12 8v8",
    "Racket": "M9 15C5 11 12 0 19 5c5 7-6 14-10 10zM9 15l-6 6M11 8l5 5M14 5l5 5M11 13l7-7",
    "Helmet": "M3 15a9 9 0 0 1 18 0zM8 15l3 5 4-5M9 9l1 2M14 9v2",
    "Skates": "M6 3h6v7l6 2a3 3 0 0 1 2 4H6zM8 16v4M17 16v4M4 20h15l2-1",
    "Bottle": "M10 2h4v4l2 3v13H8V9l2-3zM8 12h8M8 17h8",
}


def dressed(shop: Path) -> list[dict[str, str]]:
    """Rows that give each item an `image` and a title of its own. A simulated title ends in colour and goods."""
    rows, namesakes = [], Counter[str]()
    for item_id, title in pl.read_parquet(shop / "items.parquet", columns=["item_id", "title"]).iter_rows():
        namesakes[title] += 1
        numbered = title if namesakes[title] == 1 else f"{title} {namesakes[title]}"
        rows.append({"item_id": item_id, "title": numbered, "image": _picture(*title.split()[-2:])})
    return rows


def _picture(colour: str, goods: str) -> str:
    ink = _INKS[colour]
    drawing = (
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='-24 -6 72 36' width='288' height='144'>"
        f"<path d='M-24-6h72v36h-72z' fill='#fff'/><path d='M-24-6h72v36h-72z' fill='{ink}' opacity='.14'/>"
        f"<path d='{_OUTLINES[goods]}' fill='{ink}' fill-opacity='.25' stroke='{ink}' stroke-width='1.1' "
        "stroke-linecap='round' stroke-linejoin='round'/></svg>"
    )
    return f"data:image/svg+xml,{quote(drawing)}"
