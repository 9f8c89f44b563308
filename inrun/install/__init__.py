"""What is installed and running: the service, shell files, process coverage, and taking it all out again."""
