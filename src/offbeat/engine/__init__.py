"""From a series and its scores to incidents."""
