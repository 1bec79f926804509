"""The parts of `aries benchmark`. Each measures speed, and writes a record."""
