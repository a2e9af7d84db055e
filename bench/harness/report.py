"""Turns a run's results into Markdown tables."""
from .peers import CMSS
from .treecms import TARGETS
from .workloads import WORKLOADS


def table(title, headings, rows):
    if not rows:
        return ""
    cells = [headings, *([str(cell) for cell in row] for row in rows)]
    widths = [max(3, *map(len, column)) for column in zip(*cells)]
    cells.insert(1, ["-" * width for width in widths])
    lines = ("| " + " | ".join(cell.ljust(width) for cell, width in zip(row, widths)) + " |" for row in cells)
    return f"## {title}\n\n" + "\n".join(lines) + "\n\n"


def groups(results):
    """The throughput rows that can be compared with one another, by workload and connections."""
    grouped = {}
    for row in sorted(results["throughput"], key=lambda row: (list(WORKLOADS).index(row["workload"]), row["connections"])):
        grouped.setdefault((row["workload"], row["connections"]), []).append(row)
    return grouped


def ratios(row, group):
    """A TreeCMS row against the best CMS, PostGraphile and the bare server. A row with errors is compared with nothing."""
    rates = {other["target"]: other["per_second"] for other in group if not other["errors"]}
    if row["target"] not in TARGETS or row["errors"]:
        return "", "", ""
    best = max((name for name in CMSS if name in rates), key=rates.get, default=None)

    def against(name, form):
        return form.format(row["per_second"] / rates[name], name) if name in rates else ""

    return against(best, "{:.1f}x {}"), against("postgraphile", "{:.1f}x"), against("bare-" + TARGETS[row["target"]].schema, "{:.0%}")


def quarters(samples):
    """The most memory in each quarter of a soak."""
    parts = (samples[len(samples) * i // 4:len(samples) * (i + 1) // 4] for i in range(4))
    return " ".join(f"{max(mib for _, mib in part):.0f}" for part in parts if part)


def markdown(results):
    machine = results["machine"]
    text = f"{results['pages']:,} pages; {machine['cores']} cores of {machine['cpu']}; "
    text += ", ".join(f"{name} {version}" for name, version in results["versions"].items()) + "\n\n"
    for (workload, connections), group in groups(results).items():
        text += table(
            f"{workload}, {connections} connections",
            ["target", "requests/s", "best CMS", "PostGraphile", "bare", "p50 ms", "p99 ms", "CPU ms", "database CPU ms", "MiB",
             "other cores", "errors"],
            [(row["target"], f"{row['per_second']:,.0f}", *ratios(row, group), f"{row['p50_ms']:.2f}", f"{row['p99_ms']:.1f}",
              f"{row['server_cpu_ms']:.3f}", f"{row['database_cpu_ms']:.3f}", f"{row['server_mib']:.0f}", row["other_cores"],
              row["errors"]) for row in group])
    text += table("First read after a restart", ["target", "workload", "median ms", "slowest ms", "restarts", "launch to first answer ms"],
                  [(row["target"], row["workload"], row["median_ms"], max(row["each_ms"]), len(row["each_ms"]), row["start_ms"])
                   for row in results["cold"]])
    text += table("Footprint", ["target", "launch to first answer ms", "idle MiB"],
                  [(row["target"], row["start_ms"], row["idle_mib"]) for row in results["footprint"]])
    text += table("Soak", ["target", "seconds", "requests/s", "most MiB in each quarter", "errors"],
                  [(row["target"], round(row["seconds"]), f"{row['per_second']:,.0f}", quarters(row["memory"]), row["errors"])
                   for row in results["soak"]])
    text += table("Loading", ["store", "seconds"], [(row["store"], row["seconds"]) for row in results["loading"]])
    return text + table("Failures", ["step", "error"], [(row["step"], " ".join(row["error"].split())[:160]) for row in results["failures"]])


def passed(results):
    return not results["failures"] and not any(row["errors"] for row in results["throughput"] + results["soak"])
