"""`offbeat watch`: feed a monitor from a pipe, a file or Prometheus, and keep its state."""
