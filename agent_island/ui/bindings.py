"""Loading Qt's bindings, before the rest of `ui`."""

import builtins


def load_qt() -> None:
    """Without PySide's import hook, which keeps the source of every later module: some 4 MiB.

    The hook serves only `from __feature__ import ...`, which we do not use.
    """
    plain_import = builtins.__import__
    import PySide6.QtCore  # noqa: F401

    builtins.__import__ = plain_import
