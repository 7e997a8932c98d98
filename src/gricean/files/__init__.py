"""Users' files: rows in, from whatever format they were saved in, and results out, whole or not at all."""

from gricean.files.frames import read_frame
from gricean.files.output import replacing
from gricean.files.rows import read_rows
from gricean.files.source import RowError, Source, source_name

__all__ = ["RowError", "Source", "read_frame", "read_rows", "replacing", "source_name"]
