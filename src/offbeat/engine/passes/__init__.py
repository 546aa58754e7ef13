"""The steps put together: offline over past rows, and online over the rows that follow them."""
