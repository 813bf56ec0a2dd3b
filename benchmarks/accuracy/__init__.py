"""Five-fold accuracy of the rule list beside its peers."""
