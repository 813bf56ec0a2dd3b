"""Tables, their columns, and conditions on them."""
