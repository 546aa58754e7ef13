"""From a path or a stream of bytes to a table."""
