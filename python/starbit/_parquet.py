"""Parquet for the engine, through whichever pyarrow this process has. Every setting is that of
modules/parquet/parquet_module.cc, and the tests run both on the same files.
"""

import inspect
import os

import pyarrow
import pyarrow.parquet

from starbit._frames import Stream

# Later releases would turn some columns into extension types.
_PLAIN_TYPES = (
    {"arrow_extensions_enabled": False}
    if "arrow_extensions_enabled" in inspect.signature(pyarrow.parquet.ParquetFile).parameters
    else {}
)


def read(
    path: bytes, columns: list[str], buffer_bytes: int, batch_rows: int, batch_bytes: int
) -> object:
    file = pyarrow.parquet.ParquetFile(
        # An open file, since pyarrow would take a name such as s3://a for an address.
        pyarrow.OSFile(os.fsdecode(path)),
        buffer_size=buffer_bytes,
        pre_buffer=False,
        page_checksum_verification=True,
        coerce_int96_timestamp_unit="us",
        **_PLAIN_TYPES,
    )
    schema = file.schema_arrow
    if columns:
        schema = pyarrow.schema([schema.field(name) for name in columns])

    def checked(batch: pyarrow.RecordBatch) -> pyarrow.RecordBatch:
        batch.validate()
        return batch.select(columns) if columns else batch

    groups = [file.metadata.row_group(i) for i in range(file.num_row_groups)]
    row_bytes = max([1] + [group.total_byte_size // max(group.num_rows, 1) for group in groups])
    rows = max(1, min(batch_rows, batch_bytes // row_bytes))
    # No generator: closing one runs Python code, which would take a pending Ctrl-C and drop it.
    batches = map(checked, file.iter_batches(rows, columns=columns or None, use_threads=False))
    return pyarrow.RecordBatchReader.from_batches(schema, batches).__arrow_c_stream__()


def write(
    path: bytes, compression: str, capsule: object, group_rows: int, group_bytes: int
) -> None:
    # After an error it closes with the writer, which a Ctrl-C can keep open beyond its block.
    file = pyarrow.OSFile(os.fsdecode(path), "wb")
    with (
        pyarrow.RecordBatchReader.from_stream(Stream(capsule)) as reader,
        pyarrow.parquet.ParquetWriter(
            file,
            reader.schema,
            compression=compression,
            write_page_checksum=True,
            store_schema=False,
        ) as writer,
    ):
        group = reader.schema.empty_table()
        for batch in reader:
            group = pyarrow.concat_tables([group, pyarrow.table(batch)])
            if group.num_rows >= group_rows or group.nbytes >= group_bytes:
                writer.write_table(group.slice(0, group_rows), group_rows)
                group = group.slice(min(group_rows, group.num_rows))
        if group.num_rows:
            writer.write_table(group, group_rows)
    file.close()
