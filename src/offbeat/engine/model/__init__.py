"""What is normal for one series or many: learnt from a history, saved in one file, and judged against."""
