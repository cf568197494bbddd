"""What each trainer expects: its profile, its export and its config."""
