"""What the signs imply: the direction of a bias, with its paths and witnesses."""
