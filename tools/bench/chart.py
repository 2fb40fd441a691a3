"""The README's chart: each workload's time beside its fastest peer's."""

from collections.abc import Mapping
from html import escape

from tools.bench.result import Result

PEERS = ("Flink", "Spark", "hudi-rs")
WIDTH, LABEL_WIDTH, BAR_WIDTH, ROW_HEIGHT, BAR_HEIGHT = 760, 150, 420, 46, 16


def _bar(y: int, share: float, colour: str, text: str) -> str:
    width = max(1, round(share * BAR_WIDTH))
    return (
        f'<rect x="{LABEL_WIDTH}" y="{y}" width="{width}" height="{BAR_HEIGHT}" fill="{colour}"/>'
        f'<text x="{LABEL_WIDTH + width + 6}" y="{y + BAR_HEIGHT - 3}">{escape(text)}</text>'
    )


def draw(results: Mapping[str, Result]) -> str:
    """As SVG. Each row has a scale of its own, and a workload without a peer has no row."""
    rows: list[str] = []
    for name, result in results.items():
        if not (peers := [(result.peers[peer].wall_s, peer) for peer in PEERS if peer in result.peers]):
            continue
        (theirs_s, peer), ours_s, y = min(peers), result.aglet.wall_s, 12 + len(rows) * ROW_HEIGHT
        longest_s = max(ours_s, theirs_s)
        rows.append(
            f'<text x="12" y="{y + BAR_HEIGHT + 5}">{escape(name)}</text>'
            + _bar(y, ours_s / longest_s, "#0969da", f"Aglet {ours_s:.2f} s, {theirs_s / ours_s:.0f}x as fast")
            + _bar(y + BAR_HEIGHT + 2, theirs_s / longest_s, "#afb8c1", f"{peer} {theirs_s:.0f} s")
        )
    size = f'width="{WIDTH}" height="{12 + len(rows) * ROW_HEIGHT}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13" fill="#1f2328">'
    return "\n".join([head, f'<rect {size} fill="white"/>', *rows, "</svg>\n"])
