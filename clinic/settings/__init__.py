"""The sections of `clinic.toml`, one module each. `clinic.config` puts them together."""
