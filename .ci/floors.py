"""Prints a pin for each floor that pyproject.toml declares for users."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))["project"]
extras = project["optional-dependencies"]
requirements = list(project["dependencies"])
for extra in ("plot", "duckdb", "pyspark", "cli"):
    requirements += extras[extra]
for requirement in requirements:
    if floor := re.match(r"(.+)>=([\d.]+)", requirement):
        print(f"{floor[1]}=={floor[2]}.*")
