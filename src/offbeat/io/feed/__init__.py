"""From live rows to each series' numbers and times."""
