"""What the end-to-end tests share. conftest.py hands these out as fixtures."""
