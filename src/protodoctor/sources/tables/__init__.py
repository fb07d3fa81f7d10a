"""A hospital's own tables, as its dataset.yaml describes them."""
