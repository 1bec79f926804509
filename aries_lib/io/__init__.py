"""Files in and out: tables, tagged lines, label mappings, and whole-or-nothing writing."""
