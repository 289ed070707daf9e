// Loads the ADBC driver as a driver manager would, and asks a question of a small star.
// Usage: adbc [DRIVER]

#include <arrow-adbc/adbc.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

static struct AdbcError error;

static void Check(int failure) {
  if (failure == 0) return;
  fprintf(stderr, "%s\n", error.message != NULL ? error.message : "a call has failed");
  exit(1);
}

int main(int argc, char** argv) {
  void* library = dlopen(argc > 1 ? argv[1] : "libadbc_driver_starbit.so", RTLD_NOW);
  if (library == NULL) error.message = dlerror();
  Check(library == NULL);
  AdbcDriverInitFunc init = NULL;
  *(void**)&init = dlsym(library, "AdbcDriverInit");
  struct AdbcDriver driver;
  Check(init(ADBC_VERSION_1_1_0, &driver, &error));

  struct AdbcDatabase database = {0};
  struct AdbcConnection connection = {0};
  struct AdbcStatement statement = {0};
  Check(driver.DatabaseNew(&database, &error));
  Check(driver.DatabaseInit(&database, &error));  // Without the option "path", a temporary one.
  Check(driver.ConnectionNew(&connection, &error));
  Check(driver.ConnectionInit(&connection, &database, &error));
  Check(driver.StatementNew(&connection, &statement, &error));
  Check(driver.StatementSetSqlQuery(
      &statement,
      "CREATE TABLE shop (id INTEGER PRIMARY KEY, city VARCHAR);"
      "CREATE TABLE sale (shop_id INTEGER, qty INTEGER);"
      "CREATE JOIN INDEX sale_by_city ON sale (shop.city) FROM sale JOIN shop ON shop_id = id;"
      "INSERT INTO shop VALUES (1, 'Oslo'), (2, 'Lima');"
      "INSERT INTO sale VALUES (1, 5), (2, 3), (1, 7);"
      "SELECT SUM(qty)::INTEGER FROM sale JOIN shop ON shop_id = id WHERE city = 'Oslo'",
      &error));

  struct ArrowArrayStream rows;
  struct ArrowArray batch;
  Check(driver.StatementExecuteQuery(&statement, &rows, NULL, &error));
  Check(rows.get_next(&rows, &batch));
  printf("Oslo %d\n", ((const int32_t*)batch.children[0]->buffers[1])[0]);

  batch.release(&batch);
  rows.release(&rows);
  Check(driver.StatementRelease(&statement, &error));
  Check(driver.ConnectionRelease(&connection, &error));
  Check(driver.DatabaseRelease(&database, &error));
  return 0;
}
