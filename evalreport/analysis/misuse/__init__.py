"""The traces that a careless workflow leaves in a model's stored outputs. Each sign has a module of its own."""
