"""What is concluded from stored runs."""
