"""The tables and plots of the book's chapters, computed from result records."""
