"""The verdict on admitted rows: a kernel follows each channel, and Python attends to what it finds."""
