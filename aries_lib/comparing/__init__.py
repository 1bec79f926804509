"""Setting systems against each other, from the records of any study or from files. Nothing here imports torch."""
