"""Antecedents, how they are mined, and the lists made of them."""
