"""The data types, and the mechanisms that several parts share."""
