"""What joins the engine to other machines: paired peers, and a push to the phone."""
