"""Parquet for the engine, through whichever pyarrow this process has."""

import os

import pyarrow
import pyarrow.parquet

from starbit._frames import Stream

ROW_GROUP_ROWS = 1 << 19
ROW_GROUP_BYTES = 128 << 20


def read(path: bytes, columns: list[str]) -> object:
    # An open file, since pyarrow would take a name such as s3://a for an address.
    file = pyarrow.parquet.ParquetFile(pyarrow.OSFile(os.fsdecode(path)))
    schema = file.schema_arrow
    batches = file.iter_batches(columns=columns or None)
    if columns:
        schema = pyarrow.schema([schema.field(name) for name in columns])
        batches = (batch.select(columns) for batch in batches)
    return pyarrow.RecordBatchReader.from_batches(schema, batches).__arrow_c_stream__()


def write(path: bytes, compression: str, capsule: object) -> None:
    with (
        pyarrow.RecordBatchReader.from_stream(Stream(capsule)) as reader,
        pyarrow.OSFile(os.fsdecode(path), "wb") as file,
        pyarrow.parquet.ParquetWriter(file, reader.schema, compression=compression) as writer,
    ):
        group = reader.schema.empty_table()
        for batch in reader:
            group = pyarrow.concat_tables([group, pyarrow.table(batch)])
            if group.num_rows >= ROW_GROUP_ROWS or group.nbytes >= ROW_GROUP_BYTES:
                writer.write_table(group)
                group = reader.schema.empty_table()
        if group.num_rows:
            writer.write_table(group)
