"""A reader's review. ``committee`` chooses the regions to ask about."""
