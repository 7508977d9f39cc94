"""Run groups of benchmarks and print their tables as Markdown."""

import gc
import os
import platform
import warnings
from argparse import ArgumentParser
from importlib import import_module
from importlib.metadata import distributions

GROUPS = (
    "controls", "signs", "simulation", "regressions", "memory", "limits", "growth", "functions",
    "commands", "sizes", "routes", "binary", "coverage", "edges", "published", "click",
)  # fmt: skip
_PACKAGES = {
    "dagovb", "numpy", "pandas", "scipy", "networkx", "statsmodels", "ciflypy", "dowhy", "pgmpy",
    "pyfixest", "semopy", "sempler",
}  # fmt: skip


def machine() -> str:
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    versions = {f"{d.name} {d.version}" for d in distributions() if d.name.lower() in _PACKAGES}
    return (
        f"{platform.system()} on {platform.machine()}, {os.cpu_count()} cores, {memory:.0f} GiB. "
        f"Python {platform.python_version()}, {', '.join(sorted(versions))}."
    )


def main() -> None:
    parser = ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("group", nargs="*", help=f"{', '.join(GROUPS)} (default: all)")
    groups = parser.parse_args().group or GROUPS
    if unknown := [group for group in groups if group not in GROUPS]:
        parser.error(f"there is no group {unknown[0]!r}. Choose from {', '.join(GROUPS)}.")
    warnings.simplefilter("ignore")  # the peers announce deprecations on every call
    print(machine())
    for group in groups:
        module = import_module(f"benchmarks.{group}")
        # Or each full collection would charge some timed call for every library imported so far.
        gc.collect()
        gc.freeze()
        for section in module.run():
            print(f"\n{section}", flush=True)


if __name__ == "__main__":
    main()
