"""The names of trials that the audit and the transfer study share."""

# The benchmark's own protocol, or a study's main system.
PLAIN = "plain"
# A main system, with one kind of evidence only.
TEXT_ONLY, POSITION_ONLY = "text-only", "position-only"
