"""The pages. Each has a `show`."""
