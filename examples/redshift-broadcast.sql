SELECT c.segment, r.region_name, SUM(o.amount) AS revenue
FROM sales.orders AS o
JOIN sales.customers AS c ON c.customer_id = o.customer_id
JOIN sales.regions AS r ON r.region_id = c.region_id
WHERE o.status = 'shipped'
GROUP BY c.segment, r.region_name
ORDER BY revenue DESC
