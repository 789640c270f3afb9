package planbot.advice;

import java.util.List;

/** For each kind of waste, a statement that has it, and a small change after which it has not. */
final class LawCases {
  record Case(String id, String sql, String from, String to) {
    String nearMiss() {
      return sql.replace(from, to);
    }

    @Override
    public String toString() {
      return id + " unless " + to;
    }
  }

  static final List<Case> ALL =
      List.of(
          new Case(
              "carry-bound",
              """
              SELECT e.event_id, o.total
              FROM shop.events e
              JOIN shop.orders o ON o.customer_id = e.customer_id AND o.created_at >= e.created_at
              WHERE e.created_at >= '2026-03-01'""",
              "o.created_at >= e",
              "o.created_at <= e"),
          new Case(
              "filter-earlier",
              """
              WITH latest AS (
                SELECT customer_id, MAX(created_at) AS last_order_at
                FROM shop.orders
                GROUP BY customer_id
              )
              SELECT * FROM latest WHERE last_order_at >= '2026-03-01'""",
              "MAX(",
              "ANY_VALUE("),
          new Case(
              "restrict-to-keys",
              """
              WITH joined AS (
                SELECT id FROM shop.customers WHERE joined_on >= '2026-03-01'
              ),
              spend AS (
                SELECT customer_id, SUM(total) AS spent
                FROM shop.orders
                GROUP BY customer_id
              )
              SELECT j.id, s.spent
              FROM joined j
              LEFT JOIN spend s ON s.customer_id = j.id""",
              "LEFT JOIN",
              "FULL JOIN"),
          new Case(
              "bound-latest", "SELECT MAX(created_at) AS latest\nFROM shop.orders", "MAX(", "MIN("),
          new Case(
              "read-once",
              """
              SELECT paid.customer_id, paid.total, refunded.orders
              FROM (
                SELECT customer_id, SUM(total) AS total FROM shop.orders WHERE status = 'paid' GROUP BY 1
              ) AS paid
              JOIN (
                SELECT customer_id, COUNT(*) AS orders FROM shop.orders WHERE status = 'refunded' GROUP BY 1
              ) AS refunded ON refunded.customer_id = paid.customer_id""",
              "orders FROM shop.orders",
              "orders FROM shop.refunds"),
          new Case(
              "compute-once",
              """
              SELECT
                REGEXP_CONTAINS(url, 'sale') AS is_sale,
                IF(REGEXP_CONTAINS(url, 'sale'), amount, 0) AS sale_amount,
                IF(REGEXP_CONTAINS(url, 'sale'), 0, amount) AS other_amount
              FROM shop.events""",
              "'sale'), 0",
              "'new'), 0"),
          new Case(
              "uncorrelate",
              """
              SELECT
                c.id,
                (SELECT COUNT(*) FROM shop.orders o WHERE o.customer_id = c.id) AS orders
              FROM shop.customers c""",
              "= c.id)",
              "= 7)"),
          new Case(
              "drop-unused-join",
              """
              SELECT DISTINCT e.customer_id
              FROM shop.events e
              LEFT JOIN shop.customers c ON c.id = e.customer_id""",
              "DISTINCT e.customer_id",
              "DISTINCT c.tier"),
          new Case(
              "drop-unused-window",
              """
              WITH ranked AS (
                SELECT order_id, total, RANK() OVER (PARTITION BY customer_id ORDER BY total) AS place
                FROM shop.orders
              )
              SELECT order_id, total FROM ranked""",
              "total FROM ranked",
              "place FROM ranked"),
          new Case(
              "union-all",
              """
              SELECT 'order' AS kind, customer_id FROM shop.orders GROUP BY 2
              UNION DISTINCT
              SELECT 'event', customer_id FROM shop.events GROUP BY 2""",
              "'event'",
              "'order'"),
          new Case(
              "drop-distinct",
              """
              SELECT DISTINCT customer_id, SUM(total) AS spent
              FROM shop.orders
              GROUP BY customer_id""",
              "GROUP BY customer_id",
              "GROUP BY customer_id, status"),
          new Case(
              "limit-array-agg",
              """
              SELECT customer_id, ARRAY_REVERSE(ARRAY_AGG(total ORDER BY created_at))[OFFSET(0)] AS last_total
              FROM shop.orders
              GROUP BY customer_id""",
              "OFFSET(0)",
              "OFFSET(1)"),
          new Case(
              "first-row-before-join",
              """
              SELECT e.event_id, o.total
              FROM shop.events e
              JOIN shop.orders o ON o.customer_id = e.customer_id
              QUALIFY ROW_NUMBER() OVER (PARTITION BY e.event_id ORDER BY o.total DESC) = 1""",
              "= e.customer_id",
              "= e.customer_id AND o.total < e.amount"),
          new Case(
              "key-from-row",
              """
              SELECT ROW_NUMBER() OVER (ORDER BY customer_id, created_at) AS event_key, amount
              FROM shop.events""",
              "AS event_key",
              "AS place"),
          new Case(
              "repair-join-key",
              "SELECT e.event_id, c.tier FROM shop.events e JOIN shop.customers c ON e.customer_id = e.customer_id",
              "= e.customer_id",
              "= c.id"),
          new Case(
              "sargable-range",
              "SELECT * FROM shop.events WHERE id IN (SELECT order_id FROM shop.orders WHERE FORMAT_TIMESTAMP('%Y-%m', created_at) = '2026-03')",
              "FORMAT_TIMESTAMP('%Y-%m', created_at) = '2026-03'",
              "created_at >= '2026-03-01'"),
          new Case(
              "partition-filter",
              "WITH visits AS (SELECT id, COUNT(*) AS n FROM shop.visits WHERE day <= CURRENT_DATE() GROUP BY 1) SELECT e.id, visits.n FROM shop.events e FULL JOIN visits USING (id) WHERE e.seen_on >= DATE_SUB(CURRENT_DATE(), INTERVAL 2 DAY)",
              "day <=",
              "day ="),
          new Case(
              "carry-bound",
              "SELECT e.id, p.price FROM shop.events e LEFT JOIN shop.prices p ON p.minute = TIMESTAMP_TRUNC(e.seen_at, MINUTE) WHERE e.seen_at >= TIMESTAMP_SUB(CURRENT_TIMESTAMP(), INTERVAL 2 DAY)",
              "p.minute = TIMESTAMP_TRUNC(e.seen_at, MINUTE)",
              "p.id = e.id"),
          new Case(
              "compute-once",
              "SELECT TO_JSON(e.metrics) AS metrics, item.name FROM shop.events e, UNNEST(e.items) AS item",
              "TO_JSON(e.metrics)",
              "TO_JSON(item.metrics)"),
          new Case(
              "pre-aggregate",
              "SELECT c.id, SUM(o.total) AS spent, COUNT(e.event_id) AS events FROM shop.customers c JOIN shop.orders o ON o.customer_id = c.id JOIN shop.events e ON e.customer_id = c.id GROUP BY 1",
              "SUM(o.total) AS spent, COUNT(",
              "MAX(o.total) AS spent, MAX("),
          new Case(
              "partition-filter",
              "SELECT COUNT(*) FROM `shop.visits_*` WHERE kind > 'a'",
              "kind",
              "_TABLE_SUFFIX"),
          new Case(
              "read-once",
              "SELECT a.total, b.status FROM shop.orders a JOIN shop.orders b ON a.order_id = b.order_id AND b.status = 'paid'",
              "= b.order_id",
              "= b.customer_id"),
          new Case(
              "drop-distinct",
              "SELECT k, SUM(n) AS n FROM (SELECT k, COUNT(*) AS n FROM shop.events GROUP BY k) GROUP BY k",
              "events GROUP BY k",
              "events GROUP BY k, j"),
          new Case(
              "partition-filter",
              "SELECT e.id FROM shop.events e JOIN shop.transactions t ON t.id = e.id WHERE e.seen_on >= CURRENT_DATE()",
              "transactions",
              "countries"),
          new Case(
              "split-or-join",
              "SELECT e.id, c.id FROM shop.events e JOIN shop.customers c ON c.region = e.region AND (c.id = e.buyer OR c.id = e.seller)",
              " OR ",
              " AND "),
          new Case(
              "sargable-range",
              "SELECT total FROM shop.orders WHERE EXTRACT(MONTH FROM created_at) = 3",
              "created_at",
              "shipped_at"),
          new Case(
              "read-once",
              "SELECT (SELECT SUM(total) FROM shop.orders WHERE status = 'a') AS a, (SELECT COUNT(*) FROM shop.orders) AS b",
              "(*) FROM shop.orders",
              "(*) FROM shop.events"),
          new Case(
              "bound-partition",
              "SELECT total FROM shop.orders WHERE shipped_at >= '2026-03-01'",
              "shipped_at",
              "created_at"),
          new Case(
              "window-to-group-by",
              """
              SELECT DISTINCT customer_id, SUM(total) OVER (PARTITION BY customer_id) AS spent
              FROM shop.orders""",
              "customer_id)",
              "customer_id ORDER BY created_at)"),
          new Case(
              "total-apart",
              "SELECT order_id, total / SUM(total) OVER () AS share\nFROM shop.orders",
              "OVER ()",
              "OVER (PARTITION BY status)"),
          new Case(
              "within-distance",
              "SELECT s.id, p.id AS ping FROM shop.stores s JOIN shop.pings p ON ST_DISTANCE(s.place, p.place) < 100",
              "< 100",
              "> 100"),
          new Case(
              "reshape-join",
              "SELECT s.id, p.id AS ping FROM shop.stores s LEFT JOIN shop.pings p ON ST_DWITHIN(s.place, p.place, 100)",
              "LEFT JOIN",
              "JOIN"),
          new Case(
              "reshape-join",
              "SELECT b.id, p.name FROM shop.baskets b JOIN shop.products p ON p.id IN UNNEST(b.product_ids)",
              "ON p.id",
              "ON p.shop = b.shop AND p.id"),
          new Case(
              "reshape-join",
              "SELECT v.id, p.name FROM shop.visits v JOIN shop.pages p ON v.url LIKE CONCAT(p.path, '%')",
              "LIKE",
              "="),
          new Case(
              "reshape-join",
              "SELECT t.id, w.n FROM shop.tickets t CROSS JOIN shop.numbers w WHERE w.n <= t.weeks_open",
              "<=",
              "="),
          new Case(
              "split-or-join",
              "SELECT t.id FROM shop.transfers t JOIN shop.wallets w ON (w.address = sender AND sent > 0) OR w.address = receiver",
              ") OR",
              ") AND"),
          new Case(
              "drop-unused-join",
              "SELECT t.id, u.id AS author_id FROM shop.tickets t LEFT JOIN shop.users u ON u.id = t.author_id",
              "u.id AS author_id",
              "u.id IS NULL AS is_orphan"),
          new Case(
              "read-once",
              "WITH tags AS (SELECT p.id, tag FROM shop.posts p, UNNEST(p.tags) AS tag) SELECT a.tag, b.tag AS other, COUNT(*) AS n FROM tags a JOIN tags b ON a.id = b.id AND a.tag < b.tag GROUP BY 1, 2",
              "p.id, tag FROM shop.posts p, UNNEST(p.tags) AS tag",
              "p.id, p.tag FROM shop.posts p"),
          new Case(
              "partition-filter",
              "WITH every AS (SELECT * FROM shop.hits), touched AS (SELECT DISTINCT session_id FROM every WHERE seen_at > @since) SELECT every.* FROM every JOIN touched USING (session_id)",
              "USING (session_id)",
              "USING (session_id) WHERE every.seen_at > @earlier"),
          new Case(
              "partition-filter",
              "SELECT SUM(total) AS spent FROM (SELECT total, created_at, status FROM shop.orders UNION ALL SELECT total, created_at, status FROM shop.refunds) WHERE status = 'paid'",
              "status = 'paid'",
              "created_at >= '2026-03-01'"),
          new Case(
              "sargable-range",
              "SELECT total FROM shop.orders WHERE created_at >= '2026-03-01' OR status = 'open'",
              " OR ",
              " AND "),
          new Case(
              "sargable-range",
              "SELECT total FROM shop.orders WHERE COALESCE(created_at >= '2026-03-01', TRUE)",
              "COALESCE(created_at >= '2026-03-01', TRUE)",
              "created_at >= '2026-03-01'"),
          new Case(
              "sargable-range",
              "SELECT * FROM shop.stock WHERE snapshot_date = (SELECT MAX(snapshot_date) FROM shop.stock)",
              "snapshot_date",
              "price"),
          new Case(
              "sargable-range",
              "WITH done AS (SELECT MAX(seen_at) AS latest FROM shop.marts) SELECT h.id FROM shop.hits h CROSS JOIN done WHERE h.seen_at > done.latest",
              "h.seen_at >",
              "h.seen_at <"),
          new Case(
              "sargable-range",
              "SELECT total FROM shop.orders WHERE DATETIME_DIFF(CURRENT_DATETIME(), CAST(created_at AS DATETIME), DAY) < 7",
              "DATETIME_DIFF(CURRENT_DATETIME(), CAST(created_at AS DATETIME)",
              "TIMESTAMP_DIFF(CURRENT_TIMESTAMP(), created_at"),
          new Case(
              "read-once",
              "SELECT a.id, b.price FROM shop.quotes a JOIN shop.quotes b ON b.sku = a.sku AND b.seq = a.seq - 1",
              "a.seq - 1",
              "a.parent"),
          new Case(
              "read-once",
              "SELECT s.id FROM shop.stores s WHERE s.owner IN (SELECT id FROM shop.sales GROUP BY id HAVING SUM(x) > 9) OR s.manager IN (SELECT id FROM shop.sales GROUP BY id HAVING SUM(x) > 9)",
              "9) OR",
              "8) OR"),
          new Case(
              "read-once",
              "SELECT p.id, a.value AS colour, b.value AS size FROM shop.products p LEFT JOIN shop.traits a ON a.id = p.id AND a.name = 'colour' LEFT JOIN shop.traits b ON b.id = p.id AND b.name = 'size'",
              "traits b",
              "sizes b"),
          new Case(
              "drop-distinct",
              "SELECT DISTINCT * FROM shop.events JOIN shop.kinds USING (kind)",
              "*",
              "kind"),
          new Case(
              "approx-quantiles",
              "SELECT id, PERCENTILE_CONT(amount, 0.5) OVER (PARTITION BY kind) AS median FROM shop.events",
              "PERCENTILE_CONT(amount, 0.5)",
              "AVG(amount)"),
          new Case(
              "drop-order-by",
              "SELECT SUM(total) AS spent FROM (SELECT total FROM shop.orders ORDER BY total)",
              "BY total)",
              "BY total LIMIT 5)"),
          new Case(
              "earliest-before-join",
"""
SELECT DISTINCT d.day, e.customer_id
FROM shop.days d
JOIN shop.events e ON e.created_at <= d.day""",
              "DISTINCT ",
              ""),
          new Case(
              "read-once",
"""
WITH sized AS (SELECT event_id, LENGTH(url) AS size FROM shop.events)
SELECT e.event_id, s.size FROM shop.events e LEFT JOIN sized s ON s.event_id = e.event_id""",
              "s.event_id = e.event_id",
              "s.event_id = e.parent_id"),
          new Case(
              "read-once",
"""
WITH a AS (
  SELECT e.event_id, c.tier, p.brand, s.city FROM shop.events e
  JOIN shop.customers c USING (customer_id) JOIN shop.products p USING (product_id) JOIN shop.stores s USING (store_id)
), b AS (
  SELECT e.url, c.name, p.title, s.zip FROM shop.events e
  JOIN shop.customers c USING (customer_id) JOIN shop.products p USING (product_id) JOIN shop.stores s USING (store_id)
)
SELECT * FROM a WHERE a.city IN (SELECT zip FROM b)""",
              "zip FROM shop.events",
              "zip FROM shop.visits"),
          new Case(
              "partition-filter",
"""
SELECT * FROM shop.old_visits
UNION ALL
SELECT * FROM shop.visits WHERE seen_at >= CURRENT_TIMESTAMP() - INTERVAL 3 DAY""",
              "seen_at >= CURRENT_TIMESTAMP() - INTERVAL 3 DAY",
              "kind = 'web'"),
          new Case(
              "drop-distinct",
              "SELECT a, b, c, d, e, f, g, h, i, j, k, l FROM shop.events GROUP BY ALL",
              ", l FROM",
              ", MAX(l) FROM"),
          new Case(
              "filter-before-join",
"""
SELECT a.event_id, b.event_id AS later_id
FROM shop.events a
JOIN shop.events b ON b.customer_id = a.customer_id AND b.created_at > a.created_at
JOIN shop.products p ON p.product_id = a.product_id AND p.brand = 'own'""",
              "JOIN shop.products",
              "LEFT JOIN shop.products"),
          new Case(
              "partition-filter",
"""
SELECT tag FROM shop.events, UNNEST(tags) AS tag WHERE LENGTH(url) = 20
UNION ALL
SELECT status FROM shop.refunds WHERE DATE(refunded_at) = @day""",
              "LENGTH(url) = 20",
              "DATE(created_at) = @day"),
          new Case(
              "expose-equality",
"""
SELECT e.event_id, p.brand
FROM shop.events e
LEFT JOIN shop.products p
  ON IF(e.kind = 'sale', p.product_id = e.product_id AND p.shop = e.shop, p.product_id = e.product_id)""",
              "shop, p.product_id",
              "shop, p.parent_id"),
          new Case(
              "join-last",
"""
SELECT e.event_id, p.brand
FROM shop.events e
LEFT JOIN shop.products p ON p.product_id = e.product_id
QUALIFY ROW_NUMBER() OVER (PARTITION BY e.customer_id ORDER BY e.created_at DESC) = 1""",
              "BY e.customer_id",
              "BY p.brand"),
          new Case(
              "bound-latest",
              "SELECT * FROM shop.stock WHERE day = (SELECT MAX(day) FROM shop.stock)",
              "MAX(",
              "MIN("),
          new Case(
              "uncorrelate",
"""
SELECT a.order_id, (SELECT MAX(b.order_id) FROM shop.orders b WHERE b.customer_id = a.customer_id AND b.order_id < a.order_id) AS previous_id
FROM shop.orders a""",
              "b.customer_id = a.customer_id AND b.order_id < a.order_id",
              "b.total > 0"),
          new Case(
              "sargable-range",
"""
SELECT event_id FROM shop.events
WHERE event_date IN (SELECT day FROM shop.reloads)""",
              "event_date IN",
              "customer_id IN"),
          new Case(
              "carry-bound",
"""
WITH pings AS (SELECT * FROM shop.positions)
SELECT t.trip_id, p.speed
FROM shop.trips t
JOIN pings p ON p.van = t.van AND p.sent_at BETWEEN t.left_at AND t.arrived_at
WHERE t.day = '2026-03-01'""",
              "t.day =",
              "t.day >"),
          new Case(
              "partition-filter",
"""
WITH fees AS (SELECT payment_id, fee, batch_date FROM shop.payments)
SELECT o.order_id, fees.fee
FROM shop.sales o
JOIN fees ON fees.payment_id = o.payment_id
WHERE o.batch_date BETWEEN '2026-03-01' AND '2026-03-02'""",
              "fee, batch_date",
              "fee"),
          new Case(
              "restrict-to-keys",
"""
WITH steps AS (SELECT van, LAG(speed) OVER (PARTITION BY van ORDER BY sent_at) AS earlier FROM shop.positions)
SELECT earlier FROM steps WHERE van IN (SELECT van FROM shop.vans WHERE depot = 'north')""",
              "van IN",
              "van NOT IN"),
          new Case(
              "join-to-exists",
"""
SELECT DISTINCT e.customer_id
FROM shop.events e, UNNEST(e.tags) AS tag
WHERE tag.name = 'sale'""",
              "e.customer_id",
              "e.customer_id, tag.added_at"),
          new Case(
              "pre-aggregate",
"""
SELECT o.shop, COUNT(DISTINCT i.sku) AS skus, COUNT(DISTINCT c.code) AS codes
FROM shop.orders o, UNNEST(o.items) AS i, UNNEST(o.coupons) AS c
GROUP BY 1""",
              "o.coupons",
              "i.coupons"),
          new Case(
              "pre-aggregate",
"""
SELECT e.event_id, MAX(IF(p.name = 'page', p.value, NULL)) AS page
FROM shop.events e, UNNEST(e.params) AS p
GROUP BY 1""",
              "e.event_id",
              "e.customer_id"),
          new Case(
              "self-join-to-window",
"""
SELECT a.shop, a.day, SUM(b.total) AS week_total
FROM shop.sales a
JOIN shop.sales b ON b.shop = a.shop AND b.day BETWEEN DATE_SUB(a.day, INTERVAL 6 DAY) AND a.day
GROUP BY 1, 2""",
              "SUM(b.total)",
              "COUNT(DISTINCT b.total)"),
          new Case(
              "running-total",
"""
SELECT d.day, SUM(o.total) AS to_date
FROM shop.days d
JOIN shop.orders o ON o.day <= d.day
GROUP BY 1""",
              "SUM(o.total)",
              "COUNT(DISTINCT o.customer_id)"),
          new Case(
              "reshape-join",
"""
SELECT p.van, MIN(ST_DISTANCE(p.place, s.place)) AS metres
FROM shop.positions p
CROSS JOIN shop.stores s
GROUP BY 1""",
              "CROSS JOIN shop.stores s",
              "JOIN shop.stores s ON ST_DWITHIN(p.place, s.place, 500)"),
          new Case(
              "split-or-join",
"""
SELECT e.event_id, c.name
FROM shop.events e
JOIN shop.customers c ON CASE WHEN e.is_guest THEN c.email = e.email ELSE c.id = e.customer_id END""",
              "c.email = e.email",
              "c.id = e.customer_id AND c.is_guest"),
          new Case(
              "filter-earlier",
"""
SELECT customer_id, SUM(IF(day >= '2026-03-01', total, 0)) AS recent
FROM shop.sales
GROUP BY 1""",
              "total, 0)",
              "total, 1)"),
          new Case(
              "filter-earlier",
"""
SELECT * FROM shop.stock
QUALIFY DENSE_RANK() OVER (ORDER BY day DESC) = 1""",
              "OVER (",
              "OVER (PARTITION BY sku "),
          new Case(
              "sargable-range",
"""
WITH touched AS (SELECT DISTINCT day FROM shop.staging)
SELECT s.* FROM shop.sales s JOIN touched USING (day)""",
              "JOIN touched",
              "LEFT JOIN touched"),
          new Case(
              "read-once",
"""
SELECT * FROM shop.prices p
WHERE NOT EXISTS (SELECT 1 FROM shop.prices q WHERE q.sku = p.sku AND q.day > p.day)""",
              "shop.prices q",
              "shop.offers q"),
          new Case(
              "read-once",
"""
SELECT p.* FROM shop.prices p
LEFT JOIN shop.prices q ON q.sku = p.sku AND q.day > p.day
WHERE q.sku IS NULL""",
              "IS NULL",
              "IS NOT NULL"),
          new Case(
              "read-once",
"""
SELECT shop, COUNT(*) / (SELECT COUNT(*) FROM shop.sales) AS part
FROM shop.sales
GROUP BY 1""",
              "FROM shop.sales)",
              "FROM shop.sales WHERE total > 0)"),
          new Case(
              "read-once",
"""
SELECT id FROM shop.customers
WHERE id IN (SELECT customer_id FROM shop.sales WHERE total > 9)
  OR id IN (SELECT customer_id FROM shop.sales WHERE is_gift)""",
              "customer_id FROM shop.sales WHERE is",
              "giver_id FROM shop.sales WHERE is"),
          new Case(
              "bucket-range-join",
"""
SELECT a.van, b.van AS other
FROM shop.positions a
JOIN shop.stops b ON ABS(TIMESTAMP_DIFF(a.sent_at, b.sent_at, MINUTE)) < 10""",
              "< 10",
              "> 10"),
          new Case(
              "drop-unused-join",
"""
SELECT s.total FROM shop.sales s JOIN shop.customers c ON c.id = s.customer_id""",
              "s.total",
              "c.name"),
          new Case(
              "join-last",
"""
SELECT e.event_id, p.brand
FROM shop.events e
JOIN shop.products p ON p.product_id = e.product_id
QUALIFY ROW_NUMBER() OVER (PARTITION BY e.customer_id ORDER BY e.created_at DESC) = 1""",
              "= e.product_id",
              "= e.product_id AND p.is_own"),
          new Case(
              "constants-last",
"""
SELECT percentile, status, APPROX_QUANTILES(total, 100)[OFFSET(percentile)] AS total
FROM shop.orders
CROSS JOIN UNNEST([50, 90, 99]) AS percentile
GROUP BY percentile, status""",
              "(total, 100)",
              "(total, percentile)"),
          new Case(
              "constants-last",
              "SELECT n, SUM(v) * n AS scaled FROM shop.sales, UNNEST([1, 2]) n WHERE day = @day GROUP BY n",
              "[1, 2]",
              "[1, 1]"),
          new Case(
              "cut-series",
"""
SELECT s.plan, day
FROM shop.subscriptions s
CROSS JOIN UNNEST(GENERATE_DATE_ARRAY(s.starts_on, s.ends_on)) AS day
WHERE day >= DATE '2026-03-01'""",
              "s.ends_on)",
              "s.ends_on, INTERVAL 1 MONTH)"),
          new Case(
              "limit-before-window",
"""
SELECT order_id, ROW_NUMBER() OVER (ORDER BY total DESC) AS place
FROM shop.orders
QUALIFY place <= 100""",
              "<= 100",
              "> 100"),
          new Case(
              "limit-before-window",
              "SELECT order_id, ROW_NUMBER() OVER (ORDER BY total) AS place FROM shop.orders ORDER BY total LIMIT 9",
              "total LIMIT",
              "status LIMIT"),
          new Case(
              "filter-earlier",
"""
WITH j AS (SELECT * FROM shop.sales FULL JOIN shop.stock USING (day, sku))
SELECT * FROM j WHERE day >= DATE '2026-03-01'""",
              "(day, sku)",
              "(sku)"),
          new Case(
              "filter-earlier",
"""
SELECT s.total, k.units FROM shop.sales s FULL JOIN shop.stock k ON k.day = s.day
WHERE COALESCE(s.day, k.day) >= DATE '2026-03-01'""",
              "ON k.day = s.day",
              "ON k.sku = s.sku"),
          new Case(
              "sargable-range",
"""
SELECT COUNT(*) AS n FROM shop.orders
WHERE EXTRACT(YEAR FROM created_at) = 2026 AND EXTRACT(MONTH FROM created_at) = 3""",
              "MONTH FROM created_at",
              "MONTH FROM shipped_at"),
          new Case(
              "sargable-range",
              "SELECT COUNT(*) AS n FROM shop.sales WHERE CAST(day AS STRING) LIKE '2026-03%'",
              "'2026-03%'",
              "'%-03'"),
          new Case(
              "carry-bound",
"""
SELECT e.event_id FROM shop.events e
WHERE e.day = CURRENT_DATE() AND EXISTS (SELECT 1 FROM shop.sales s WHERE s.day = e.day)""",
              "() AND",
              "() OR"),
          new Case(
              "prune-merge-target",
"""
MERGE shop.facts t USING (SELECT * FROM shop.sales WHERE day >= CURRENT_DATE() - 2) s
ON t.id = s.id WHEN NOT MATCHED THEN INSERT ROW""",
              "s.id WHEN",
              "s.id AND t.day >= CURRENT_DATE() - 2 WHEN"),
          new Case(
              "one-statement",
"""
FOR picked IN (SELECT day FROM shop.late_days) DO
INSERT shop.totals SELECT day, SUM(total) FROM shop.sales WHERE day = picked.day GROUP BY 1;
END FOR""",
              "DO\n",
              "DO SELECT 1; END FOR;\n"),
          new Case(
              "one-statement",
              "UPDATE shop.items SET a = 1 WHERE x; UPDATE shop.items SET b = 1 WHERE y; UPDATE shop.items SET c = 1 WHERE z",
              "items SET b",
              "parts SET b"),
          new Case(
              "one-statement",
              "INSERT r SELECT sku, SUM(a) FROM shop.sales GROUP BY 1; INSERT r SELECT sku, SUM(b) FROM shop.sales GROUP BY 1; INSERT r SELECT sku, SUM(c) FROM shop.sales GROUP BY 1",
              "sku, SUM(c)",
              "day, SUM(c)"),
          new Case(
              "compute-once",
"""
CREATE TEMP FUNCTION parsed(x STRING) RETURNS STRUCT<a INT64, b INT64> LANGUAGE js AS 'return JSON.parse(x)';
SELECT parsed(body).a, parsed(body).b FROM shop.events""",
              "LANGUAGE js AS 'return JSON.parse(x)'",
              "AS (STRUCT(1, 2))"),
          new Case(
              "compute-once",
"""
SELECT ST_DISTANCE(p.place, ST_GEOGFROMTEXT(r.outline)) AS metres
FROM shop.positions p JOIN shop.routes r ON r.route = p.route""",
              "(r.outline)",
              "(p.outline)"),
          new Case(
              "reshape-join",
              "SELECT p.van FROM shop.positions p JOIN shop.routes r ON ST_INTERSECTS(p.place, ST_BUFFER(r.line, 50))",
              "ST_BUFFER(r.line, 50)",
              "r.line"),
          new Case(
              "reshape-join",
              "SELECT p.van, ST_DISTANCE(p.place, s.place) AS metres FROM shop.positions p JOIN shop.stores s ON 1 = 1",
              "1 = 1",
              "s.city = p.city"),
          new Case(
              "reshape-join",
"""
WITH buyers AS (SELECT ARRAY_AGG(customer_id) AS ids FROM shop.sales)
SELECT c.id FROM shop.customers c, buyers b WHERE c.id IN UNNEST(b.ids)""",
              "ARRAY_AGG(customer_id)",
              "[MIN(customer_id)]"),
          new Case(
              "row-number-dedup",
              "SELECT sku, SPLIT(STRING_AGG(name ORDER BY day DESC), ',')[OFFSET(0)] AS name FROM shop.stock GROUP BY 1",
              "OFFSET(0)",
              "OFFSET(1)"),
          new Case(
              "read-once",
              "SELECT * FROM shop.sales WHERE sku IN (SELECT sku FROM shop.sales GROUP BY 1 HAVING COUNT(*) > 1)",
              "shop.sales GROUP",
              "shop.sales WHERE is_gift GROUP"),
          new Case(
              "drop-distinct",
              "SELECT DISTINCT * FROM shop.stock QUALIFY ROW_NUMBER() OVER (PARTITION BY sku ORDER BY day) = 1",
              "DISTINCT *",
              "DISTINCT * EXCEPT (sku)"),
          new Case(
              "drop-distinct",
              "SELECT sku, MAX(day) AS last_day FROM (SELECT DISTINCT sku, day FROM shop.sales) GROUP BY 1",
              "MAX(day)",
              "COUNT(day)"));

  private LawCases() {}
}
