"""What both services need to speak HTTP: keys, errors, overload, metrics and logs."""
