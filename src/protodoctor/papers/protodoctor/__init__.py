"""The ProtoDoctor paper's own tables and figures."""
