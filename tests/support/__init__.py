"""What the end-to-end tests share. conftest.py hands these out as fixtures."""

import pytest

pytest.register_assert_rewrite("tests.support.aglet", "tests.support.engines")
