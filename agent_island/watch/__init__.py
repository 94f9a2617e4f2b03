"""Finding transcripts, following them, and paging through them."""
