"""Calls to a service."""
