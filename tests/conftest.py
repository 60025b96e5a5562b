"""How pytest shares out the tests, and its last line."""

import os
import unittest

import pytest
from _pytest.terminal import TerminalReporter


@pytest.hookimpl(tryfirst=True)  # type: ignore[misc]
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """Tests that share a setUpClass go to one worker, so that it runs once."""
    for item in items:
        owner = getattr(item, "cls", None)
        ancestors = owner.__mro__ if owner is not None else ()
        if any("setUpClass" in vars(own) for own in ancestors if own is not unittest.TestCase):
            item.add_marker(pytest.mark.xdist_group(ancestors[0].__qualname__))


def pytest_unconfigure(config: pytest.Config) -> None:
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if isinstance(reporter, TerminalReporter) and "PYTEST_XDIST_WORKER" not in os.environ:
        counts = {word: len(reports) for word, reports in reporter.stats.items()}
        failed = counts.get("failed", 0) + counts.get("error", 0)
        print(
            f"{counts.get('passed', 0)} passed, {failed} failed, {counts.get('skipped', 0)} skipped"
        )
