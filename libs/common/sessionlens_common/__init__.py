"""What every service shares: domain types, events, the bus, the store and the bundle."""
