"""The default listener over HTTP: `gricean serve`."""
