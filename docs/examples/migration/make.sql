-- Makes new/ from old/, with one name damaged on the way: duckdb < make.sql
COPY (
  SELECT * REPLACE (price::DECIMAL(10, 3) AS price) FROM 'old/orders.csv'
) TO 'new/orders.parquet';
COPY (
  SELECT * REPLACE (replace(name, 'é', '?') AS name) FROM 'old/clients.csv'
) TO 'new/customers.parquet';
