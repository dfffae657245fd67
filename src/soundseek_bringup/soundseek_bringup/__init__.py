"""Launch files, configuration and the checks of a live set-up."""
