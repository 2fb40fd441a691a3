"""Makes Aglet run without the environment that built it."""
