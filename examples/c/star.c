// cc star.c $(pkg-config --cflags --libs starbit)

#include <inttypes.h>
#include <starbit.h>
#include <stdio.h>
#include <stdlib.h>

static void Fail(const char* message) {
  fprintf(stderr, "%s\n", message);
  exit(1);
}

static void Check(const starbit_error* error) {
  if (error != NULL) Fail(starbit_error_message(error));
}

// Prints an Arrow batch of a string and an int64 column, neither with NULLs.
static void Print(const struct ArrowArray* batch) {
  const int32_t* offsets = batch->children[0]->buffers[1];
  const char* text = batch->children[0]->buffers[2];
  const int64_t* totals = batch->children[1]->buffers[1];
  for (int64_t row = 0; row < batch->length; ++row) {
    printf("%.*s %" PRId64 "\n", offsets[row + 1] - offsets[row], text + offsets[row], totals[row]);
  }
}

int main(void) {
  starbit_database* database;
  starbit_connection* db;
  Check(starbit_open_temporary(NULL, &database));
  Check(starbit_connect(database, &db));
  Check(starbit_execute(
      db,
      "CREATE TABLE shop (id INTEGER PRIMARY KEY, city VARCHAR);"
      "CREATE TABLE sale (shop_id INTEGER, qty INTEGER);"
      "CREATE JOIN INDEX sale_by_city ON sale (shop.city) FROM sale JOIN shop ON shop_id = id;"
      "INSERT INTO shop VALUES (1, 'Oslo'), (2, 'Lima');"
      "INSERT INTO sale VALUES (1, 5), (2, 3), (1, 7)"));

  const starbit_value city = starbit_text("Oslo");
  starbit_result* result;
  Check(starbit_query(db,
                      "SELECT city, CAST(SUM(qty) AS BIGINT) FROM sale JOIN shop ON shop_id = id "
                      "WHERE city = ? GROUP BY city",
                      &city, 1, &result));

  struct ArrowArrayStream rows;
  Check(starbit_result_stream(result, &rows));
  for (;;) {
    struct ArrowArray batch;
    if (rows.get_next(&rows, &batch) != 0) Fail(rows.get_last_error(&rows));
    if (batch.release == NULL) break;
    Print(&batch);
    batch.release(&batch);
  }

  rows.release(&rows);
  starbit_result_free(result);
  starbit_connection_free(db);
  starbit_database_free(database);
  return 0;
}
