// Fills, indexes, queries and changes a database in memory.
#include <stdio.h>
#include <stdlib.h>

#include "random.h"
#include "sqlite3.h"

static sqlite3 *database;

static int print_row(void *unused, int count, char **values, char **names) {
    (void)unused, (void)names;
    for (int i = 0; i < count; i++) {
        printf("%s%c", values[i] ? values[i] : "null", i + 1 < count ? '|' : '\n');
    }
    return 0;
}

static void run(const char *sql) {
    if (sqlite3_exec(database, sql, print_row, NULL, NULL) != SQLITE_OK) {
        printf("%s\n", sqlite3_errmsg(database));
        exit(1);
    }
}

int main(void) {
    sqlite3_open(":memory:", &database);
    run("create table sale(id integer primary key, shop int, item text, "
        "price real); create index by_shop on sale(shop, price); begin");
    sqlite3_stmt *insert;
    sqlite3_prepare_v2(database, "insert into sale values (null, ?, ?, ?)", -1, &insert, NULL);
    for (int row = 0; row < 200000; row++) {
        char item[16];
        sqlite3_bind_int(insert, 1, (int)random_below(20000));
        sqlite3_bind_text(insert, 2, item, random_word(item), SQLITE_TRANSIENT);
        sqlite3_bind_double(insert, 3, random_below(100000) / 100.0);
        sqlite3_step(insert);
        sqlite3_reset(insert);
    }
    sqlite3_finalize(insert);
    run("commit; create index by_item on sale(item)");
    run("select item, count(*), round(avg(price), 2) from sale group by item "
        "order by 2 desc, 1 limit 5");
    run("select count(*), sum(length(a.item)) from sale a join sale b "
        "on a.shop = b.shop and a.price < b.price where b.item like '%a%'");
    run("select sum(place * id % 7) from (select id, rank() over "
        "(partition by shop % 50 order by price) place from sale)");
    run("with recursive n(i) as (select 1 union all select i + 1 from n where "
        "i < 300000) select sum(length(printf('%d %.3f', i, i / 7.0))) from n");
    run("update sale set price = price * 1.1 where id % 3 = 0;"
        "delete from sale where id % 5 = 0; pragma integrity_check");
    for (int id = 0; id < 20000; id++) {
        char *sql = sqlite3_mprintf("update sale set item = upper(item) where id = %d", id * 7);
        run(sql);
        sqlite3_free(sql);
    }
    run("select count(distinct item), round(sum(price)) from sale");
    return sqlite3_close(database);
}
