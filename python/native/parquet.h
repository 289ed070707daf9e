#pragma once

namespace starbit::python {

// Makes the engine read and write Parquet through the process's own pyarrow, since a second build
// of Arrow beside it could clash.
void UsePyarrowForParquet();

}  // namespace starbit::python
