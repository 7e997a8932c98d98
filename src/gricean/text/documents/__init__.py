"""Whole documents: their own words, one verdict for each, and what the writer feels."""
