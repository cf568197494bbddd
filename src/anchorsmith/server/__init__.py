"""What the front and the workers share."""
