"""The games that ship, each written on the public scenario route."""
