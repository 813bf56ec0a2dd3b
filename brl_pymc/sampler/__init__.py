"""Markov chains over rule lists: arrays in, arrays out."""
