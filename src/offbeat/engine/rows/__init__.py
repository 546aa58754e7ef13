"""A series as the engine takes it: on a grid of times, with counters as rates and special days known."""
