"""What comes back: as an object, a saved file, text or a report."""
