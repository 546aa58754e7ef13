"""What each row is expected to be, and how far healthy rows stray from that."""
