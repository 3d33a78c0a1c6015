"""Prints what pyarrow reads from each Parquet file that is named, as a line of JSON: types and rows, or an error.

Values take the forms of `comparable` in src/pyarrow.ts, in which equal values have equal text.
"""
import json
import math
import struct
import sys

import pyarrow as pa
import pyarrow.parquet as pq

NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}


def comparable(scalar):
    kind, types = scalar.type, pa.types
    if not scalar.is_valid:
        return None
    if isinstance(kind, pa.BaseExtensionType) or types.is_dictionary(kind):
        return comparable(scalar.value)
    if types.is_struct(kind):
        return {name: comparable(value) for name, value in scalar.items()}
    if types.is_map(kind):
        return [[comparable(entry[0]), comparable(entry[1])] for entry in scalar.values]
    if types.is_nested(kind):
        return [comparable(item) for item in scalar.values]
    if types.is_timestamp(kind):
        return f"instant {scalar.value * NANOSECONDS[kind.unit]}"
    if types.is_time(kind):
        return f"time {scalar.value * NANOSECONDS[kind.unit]}"
    value = scalar.value if types.is_duration(kind) else scalar.as_py()
    if types.is_decimal(kind):
        return f"{value:f}"
    if types.is_date(kind):
        return value.isoformat()
    if isinstance(value, bytes):
        return f"bytes {value.hex()}"
    if isinstance(value, (bool, str)):
        return value
    if isinstance(value, int) and abs(value) >= 2**53:
        return f"integer {value}"
    return "number NaN" if math.isnan(value) else f"number {struct.pack('>d', value).hex()}"


def type_name(kind):
    """Leaves out the names of list items and map entries, on which writers differ."""
    if pa.types.is_struct(kind):
        return "struct<" + ", ".join(f"{field.name}: {field_type(field)}" for field in kind) + ">"
    if pa.types.is_map(kind):
        return f"map<{type_name(kind.key_type)}, {field_type(kind.item_field)}>"
    if pa.types.is_list(kind):
        return f"list<{field_type(kind.value_field)}>"
    return str(kind)


def field_type(field):
    return type_name(field.type) + ("" if field.nullable else " not null")


def read(path):
    file = pq.ParquetFile(path)
    table = file.read()
    columns = {name: [comparable(value) for value in table[name]] for name in table.column_names}
    # Spark has only microseconds. pyarrow reads its INT96 as nanoseconds, in which far dates wrap around.
    is_spark = b"org.apache.spark.version" in (file.metadata.metadata or {})
    wraps = is_spark and any(column.physical_type == "INT96" for column in file.schema)
    schema = pq.ParquetFile(path, coerce_int96_timestamp_unit="us").schema_arrow if wraps else table.schema
    return {"types": {field.name: field_type(field) for field in schema}, "columns": columns, "wraps": wraps}


for path in sys.argv[1:]:
    try:
        print(json.dumps(read(path)))
    except (pa.ArrowException, OSError) as error:
        print(json.dumps({"error": str(error)}))
