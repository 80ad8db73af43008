"""What the site does in its quiet hour, so that erased data also leaves the disk and the backups."""
