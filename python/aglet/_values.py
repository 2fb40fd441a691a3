"""Python's values as the native module takes them."""

from __future__ import annotations

import os
import sys

from aglet import _native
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


def table_of(path: Location, options: Options | None, settings: Options | None) -> _native.Table:
    return _native.Table(os.fspath(path), option_texts(options), option_texts(settings))


def _from_pandas(frame: Any) -> Any:
    """pandas' own export has an index or not by its kind, so that filtering a frame could add a column."""
    import pyarrow

    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    names, arrays = [], []
    for name, values in [*((level, frame.index.get_level_values(level)) for level in levels), *frame.items()]:
        try:
            arrays.append(pyarrow.array(values, from_pandas=True))
        except (TypeError, ValueError, OverflowError, NotImplementedError) as error:
            raise UnsupportedError(f"column `{name}`: no SQL type holds its values ({error})") from error
        names.append(str(name))
    return pyarrow.Table.from_arrays(arrays, names)


def stream_of(data: ArrowStream) -> object:
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(data, pandas.DataFrame):
        data = _from_pandas(data)
    polars = sys.modules.get("polars")
    if polars and isinstance(data, polars.DataFrame):
        for name, dtype in data.schema.items():
            if dtype == polars.Object:  # Polars would export their addresses, as bytes.
                raise UnsupportedError(f"column `{name}`: no SQL type holds Python's objects")
    if not hasattr(data, "__arrow_c_stream__"):
        raise TypeError(f"expected an Arrow, pandas or Polars table, not {type(data).__name__}")
    return data.__arrow_c_stream__()
