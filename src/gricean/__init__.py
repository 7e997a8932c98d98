"""Work out what a speaker means by Rational Speech Act reasoning."""
