"""Guards for tool-using agents. Importing this loads no benchmark."""
