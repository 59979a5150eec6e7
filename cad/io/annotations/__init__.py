"""What a reader drew. ``regions`` turns masks, outlines and single calcifications into clusters."""
