"""From the text of a question to a reading of it, in which every word has a part."""
