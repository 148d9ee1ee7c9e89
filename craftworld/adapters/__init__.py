"""craftworld in other libraries. Each file needs its library, and nothing imports it for you."""
