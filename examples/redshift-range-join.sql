-- Revenue for each campaign, over the days on which it ran.
SELECT c.campaign_name, SUM(o.amount) AS revenue
FROM sales.orders AS o
JOIN marketing.campaigns AS c
  ON o.ordered_at BETWEEN c.starts_at AND c.ends_at
GROUP BY c.campaign_name
