"""Creates a star, indexes it and asks it a question."""

import pyarrow as pa

import starbit

with starbit.connect() as db:  # Temporary. With a path, the database stays.
    db.execute("""
        CREATE TABLE shop (id INTEGER PRIMARY KEY, city VARCHAR);
        CREATE TABLE sale (shop_id INTEGER, qty INTEGER);
        CREATE JOIN INDEX sale_by_city ON sale (shop.city) FROM sale JOIN shop ON shop_id = id
    """)
    db.executemany("INSERT INTO shop VALUES (?, ?)", [(1, "Oslo"), (2, "Lima")])
    db.append("sale", pa.table({"shop_id": [1, 2, 1], "qty": [5, 3, 7]}))

    sql = "SELECT city, SUM(qty) FROM sale JOIN shop ON shop_id = id WHERE city = ? GROUP BY city"
    for city, total in db.execute(sql, ["Oslo"]):
        print(city, total)
