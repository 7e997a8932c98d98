"""Parquet files, a batch of rows at a time."""

from collections.abc import Iterator
from typing import IO

from gricean.core.errors import InputError, needs_extra
from gricean.files.headers import Names
from gricean.files.records import as_json
from gricean.files.source import Row, Source, source_name
from gricean.files.tables import column_names


def parquet_rows(file: IO[bytes], names: Names, source: Source) -> Iterator[tuple[int, Row]]:
    """The rows, numbered from 1."""
    with needs_extra("parquet"):
        import pyarrow.parquet

    try:
        table = pyarrow.parquet.ParquetFile(file)
        columns = column_names(table.schema_arrow.names, names, source, 1)
        batches = (
            zip(*(column.to_pylist() for column in batch.columns), strict=True)
            for batch in table.iter_batches(1024)
        )
        for line, cells in enumerate((cells for batch in batches for cells in batch), start=1):
            yield line, dict(zip(columns, cells if names.as_written else map(as_json, cells), strict=True))
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"Cannot read {source_name(source)} as Parquet: {error}") from error
