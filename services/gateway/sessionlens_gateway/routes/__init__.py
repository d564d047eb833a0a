"""The HTTP routes. Each names, in its signature, the roles that may call it."""
