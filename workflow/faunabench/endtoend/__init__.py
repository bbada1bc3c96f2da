"""MOTRv2 and MOTIP on shared parts. Attribute names of modules are the published weights' keys."""
