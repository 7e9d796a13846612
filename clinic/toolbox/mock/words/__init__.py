"""What single words and phrases mean: the fixed language, and that of the study."""
