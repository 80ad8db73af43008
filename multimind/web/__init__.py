"""What every page and API view stands on."""
