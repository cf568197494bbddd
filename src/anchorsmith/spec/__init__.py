"""What is asked: options, defaults, validation and resource names."""
