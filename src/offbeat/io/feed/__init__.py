"""From whatever a caller hands over to each series' numbers and times, with no look ahead."""
