"""The GAM study: additive models against black boxes on the first ICU day."""
