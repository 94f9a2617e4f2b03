"""Linux and the other systems with X11 or Wayland."""
