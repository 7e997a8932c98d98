"""Results for people: terminal tables, plots and HTML. Nothing here computes."""
