"""`aries train` and `aries predict`: a saved model that labels pairs, and finds the arguments in plain text."""

from collections.abc import Callable

# Tells the user a sentence while the work goes on.
Say = Callable[[str], None]
