"""Learning the default listener's weights from labelled scenarios."""
