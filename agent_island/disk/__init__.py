"""Reading other programs' files without getting in their way."""
