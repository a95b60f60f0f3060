"""The front doors. They translate, and decide nothing."""
