"""Reading rows from users' files in any supported format, and writing results atomically."""

from gricean.files.output import replacing
from gricean.files.rows import read_rows
from gricean.files.source import InputFile, RowError, Source, source_name

__all__ = ["InputFile", "RowError", "Source", "read_rows", "replacing", "source_name"]
