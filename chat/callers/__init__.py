"""What starts a turn on the site: a person, an approval, a heartbeat."""
