"""A package, so that the browser ends with these tests."""
