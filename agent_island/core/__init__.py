"""The rules of the product. Pure: no I/O, and the time arrives as an argument."""
