"""Write, Update and Delete: the operations that change memories."""
