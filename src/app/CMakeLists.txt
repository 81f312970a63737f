# The keelson command.
