"""Whether unmarked images, and answers to suggestions, help on the CBIS-DDSM crops."""
