"""Draws a run's throughput as SVG: a panel of bars for each workload, each on a linear scale of its own."""
from html import escape

from .report import groups
from .treecms import TARGETS

WIDTH, MARGIN, LABELS, VALUES, ROW, HEADING = 800, 16, 280, 70, 20, 40
STYLE = """
text { font: 13px system-ui, sans-serif; fill: #1f2328 } .heading { font-weight: 600 } .paper { fill: #fff }
.treecms { fill: #1a7f5a } .peer { fill: #6e7781 } .bare { fill: #c8d1da }
@media (prefers-color-scheme: dark) { text { fill: #e6edf3 } .paper { fill: #0d1117 } .bare { fill: #3d444d } }
"""


def bar(row, longest, y):
    name = row["target"]
    kind = "treecms" if name in TARGETS else "bare" if name.startswith("bare") else "peer"
    length = max(1, (WIDTH - LABELS - VALUES) * row["per_second"] / longest)
    return (f'<text x="{LABELS - 8}" y="{y}" text-anchor="end">{"TreeCMS " * (kind == "treecms")}{escape(name)}</text>'
            f'<rect class="{kind}" x="{LABELS}" y="{y - 12}" width="{length:.1f}" height="15"/>'
            f'<text x="{LABELS + length + 6:.1f}" y="{y}">{row["per_second"]:,.0f}</text>')


def svg(results, rows):
    title = f"Requests per second on {results['pages']:,} pages, {results['machine']['cores']} cores"
    y = MARGIN + 12
    parts = [f'<text class="heading" x="{MARGIN}" y="{y}">{escape(title)}</text>']
    for (workload, connections), group in groups({"throughput": rows}).items():
        y += HEADING
        parts.append(f'<text class="heading" x="{LABELS}" y="{y}">{escape(workload)}, {connections:d} connections</text>')
        group.sort(key=lambda row: -row["per_second"])
        for row in group:
            y += ROW
            parts.append(bar(row, group[0]["per_second"], y))
    height = y + MARGIN
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" role="img">',
        f"<title>{escape(title)}</title>", f"<style>{STYLE}</style>", '<rect class="paper" width="100%" height="100%"/>',
        *parts, "</svg>", ""])
