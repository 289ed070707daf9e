"""Parquet for the engine, through whichever pyarrow this process has. Every setting is that of
modules/parquet/parquet_module.cc, and the tests run both on the same files.
"""

import inspect
import itertools
import os

import pyarrow
import pyarrow.parquet

from starbit._frames import Stream

# Earlier releases give a UUID as plain bytes.
_EXTENSIONS = (
    {"arrow_extensions_enabled": True}
    if "arrow_extensions_enabled" in inspect.signature(pyarrow.parquet.ParquetFile).parameters
    else {}
)


def _count_leaves(kind: pyarrow.DataType) -> int:
    kind = getattr(kind, "storage_type", kind)
    return sum(_count_leaves(kind.field(i).type) for i in range(kind.num_fields)) or 1


def _checked(batch: pyarrow.RecordBatch) -> pyarrow.RecordBatch:
    batch.validate()
    return batch


class File:
    """The footer of a file. It holds no descriptor."""

    def __init__(
        self, path: bytes, buffer_bytes: int, batch_rows: int, batch_bytes: int, coded_bytes: int
    ) -> None:
        self._path, self._buffer_bytes, self._coded_bytes = path, buffer_bytes, coded_bytes
        file = self._open()
        self._metadata, self.schema = file.metadata, file.schema_arrow
        self._groups = [file.metadata.row_group(i) for i in range(file.num_row_groups)]
        self.group_rows = [group.num_rows for group in self._groups]
        widths = [group.total_byte_size // max(group.num_rows, 1) for group in self._groups]
        self._batch_rows = max(1, min(batch_rows, batch_bytes // max([1, *widths])))
        self._first_leaves = [0, *itertools.accumulate(map(_count_leaves, self.schema.types))]
        self.is_int96 = [
            pyarrow.types.is_timestamp(kind) and file.schema.column(leaf).physical_type == "INT96"
            for kind, leaf in zip(self.schema.types, self._first_leaves, strict=False)
        ]

    def _open(self, **options: object) -> pyarrow.parquet.ParquetFile:
        return pyarrow.parquet.ParquetFile(
            # An open file, since pyarrow would take a name such as s3://a for an address.
            pyarrow.OSFile(os.fsdecode(self._path)),
            buffer_size=self._buffer_bytes,
            pre_buffer=False,
            page_checksum_verification=True,
            **_EXTENSIONS,
            **options,
        )

    def read(self, group: int, fields: list[int], int96_unit: str) -> object:
        firsts, chunks = self._first_leaves, self._groups[group]
        coded = [
            firsts[i]
            for i in fields
            if self.schema.field(i).type in (pyarrow.string(), pyarrow.large_string())
            and chunks.column(firsts[i]).has_dictionary_page
            and chunks.column(firsts[i]).total_uncompressed_size
            < self._coded_bytes * chunks.num_rows
        ]
        file = self._open(
            metadata=self._metadata, read_dictionary=coded, coerce_int96_timestamp_unit=int96_unit
        )
        whole = file.schema_arrow
        leaves = [leaf for i in fields for leaf in range(firsts[i], firsts[i + 1])]

        # No generator: closing one runs Python code, which would take a pending Ctrl-C and drop it.
        batches = map(_checked, file.reader.iter_batches(self._batch_rows, [group], leaves, False))
        schema = pyarrow.schema([whole.field(i) for i in fields])
        return pyarrow.RecordBatchReader.from_batches(schema, batches).__arrow_c_stream__()

    def read_bounds(self, field: int) -> object:
        known = [group.column(self._first_leaves[field]).statistics for group in self._groups]
        kind = self.schema.field(field).type
        kind = getattr(kind, "value_type", kind)

        def listed(name: str, is_set: str) -> list[object]:
            return [getattr(one, name) if one and getattr(one, is_set) else None for one in known]

        return pyarrow.table(
            {
                "min": pyarrow.array(listed("min", "has_min_max"), kind),
                "max": pyarrow.array(listed("max", "has_min_max"), kind),
                "nulls": pyarrow.array(listed("null_count", "has_null_count"), pyarrow.int64()),
            }
        ).__arrow_c_stream__()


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
