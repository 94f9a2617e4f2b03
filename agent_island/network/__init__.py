"""The LAN and the push: sockets, certificates and adverts. It knows nothing of sessions."""
