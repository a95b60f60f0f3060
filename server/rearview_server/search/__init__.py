"""Search, Get and List: the operations that read memories."""
