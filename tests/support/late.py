"""Runs Python with no preload, and with a copy of the module that finds the library under test."""

import shutil

from support.harness import LIBRARY, ROOT


def module_in(folder, library=LIBRARY):
    """The folder to put on PYTHONPATH. The module is laid out as pip installs it."""
    package = shutil.copytree(ROOT / "tools/python/memtrack", folder / "packages/memtrack")
    if library:
        (package / LIBRARY.name).symlink_to(library)
    return package.parent
