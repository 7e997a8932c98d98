"""Where downloads and scores are kept."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """The folder that GRICEAN_CACHE names, or else the system's usual one."""
    folder = os.environ.get("GRICEAN_CACHE") or platformdirs.user_cache_dir("gricean", appauthor=False)
    return Path(folder).expanduser().absolute()
