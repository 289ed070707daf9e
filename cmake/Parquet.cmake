# Builds the module that reads and writes Parquet.
