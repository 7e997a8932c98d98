"""What was said, and where it comes from: the record, its files, its sentences and its minimal pairs."""
