"""Raw files to two frames, stays and events. Nothing later knows where the data came from."""
