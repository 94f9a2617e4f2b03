import pytest

pytest.register_assert_rewrite("tests.soak.week")


def pytest_collection_modifyitems(items):
    """The week takes longest, so it starts first and the faults run beside it."""
    items.sort(key=lambda item: item.path.name != "test_week.py")
