"""Python's values as the native module takes them."""

from __future__ import annotations

import os
import sys

from aglet.errors import UnsupportedError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any, Protocol, TypeAlias

    Location: TypeAlias = str | os.PathLike[str]
    Options: TypeAlias = Mapping[str, str | int | float | bool | os.PathLike[str]]

    class ArrowStream(Protocol):
        def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


def _option_text(key: str, value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str | int | float):
        return str(value)
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    raise TypeError(f"the value of {key!r} must be text, a path, a number or a bool, not {type(value).__name__}")


def option_texts(options: Options | None) -> dict[str, str]:
    return {key: _option_text(key, value) for key, value in (options or {}).items()}


def _with_named_index_as_columns(frame: Any) -> Any:
    """pandas would export an index or not by its kind, so that filtering a frame could add a column."""
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return (frame.reset_index(named) if named else frame).reset_index(drop=True)


def stream_of(data: ArrowStream) -> object:
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(data, pandas.DataFrame):
        import pyarrow

        data = pyarrow.Table.from_pandas(_with_named_index_as_columns(data), preserve_index=False)
    polars = sys.modules.get("polars")
    if polars and isinstance(data, polars.DataFrame):
        for name, dtype in data.schema.items():
            if dtype == polars.Object:  # Polars would export their addresses, as bytes.
                raise UnsupportedError(f"column `{name}`: no SQL type holds Python's objects")
    if not hasattr(data, "__arrow_c_stream__"):
        raise TypeError(f"expected an Arrow, pandas or Polars table, not {type(data).__name__}")
    return data.__arrow_c_stream__()
