"""Parquet files, a batch of rows at a time."""

from collections.abc import Iterator
from typing import IO, Any

from gricean.core.errors import InputError
from gricean.files.headers import Names
from gricean.files.source import Row, Source, source_name
from gricean.files.tables import column_names


def parquet_rows(file: IO[bytes], names: Names, source: Source) -> Iterator[tuple[int, Row]]:
    """The rows, numbered from 1."""
    import pyarrow.parquet

    try:
        table = pyarrow.parquet.ParquetFile(file)
        columns = column_names(table.schema_arrow.names, names, source, 1)
        batches = (
            zip(*(column.to_pylist() for column in batch.columns), strict=True)
            for batch in table.iter_batches(1024)
        )
        for line, cells in enumerate((cells for batch in batches for cells in batch), start=1):
            yield line, dict(zip(columns, map(_as_json, cells), strict=True))
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"Cannot read {source_name(source)} as Parquet: {error}") from error


def _as_json(value: Any) -> Any:
    """The value as a JSON file would give it: a date or a decimal is text, and NaN is None."""
    if isinstance(value, list | tuple):
        return list(map(_as_json, value))
    if isinstance(value, dict):
        return {name: _as_json(item) for name, item in value.items()}
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if value is None or value != value:
        return None
    return value if isinstance(value, str | int | float) else str(value)
