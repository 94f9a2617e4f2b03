"""The clients' records, turned into values. No I/O."""
