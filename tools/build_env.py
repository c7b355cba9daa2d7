"""Build the conda environment in environment.yml without a conda tool.

Usage: python tools/build_env.py PREFIX [PACKAGE ...] (needs py-rattler and PyYAML).
Packages that are named are installed in place of the file's.
"""

import asyncio
import os
import sys
from pathlib import Path

import rattler
import yaml


async def build(prefix: Path, packages: list[str]) -> None:
    spec = yaml.safe_load((Path(__file__).parents[1] / "environment.yml").read_text())
    records = await rattler.solve(
        spec["channels"],
        packages or spec["dependencies"],
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, execute_link_scripts=True, show_progress=False)


if __name__ == "__main__":
    target = Path(sys.argv[1]).resolve()
    if " " in str(target):
        sys.exit(f"conda's R cannot run under a path with a space; move the checkout from {target}")
    asyncio.run(build(target, sys.argv[2:]))
    # py-rattler 0.30 often crashes at interpreter exit, after its work is done.
    os._exit(0)
