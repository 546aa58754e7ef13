"""Live rows in, incidents out as they open and close."""
