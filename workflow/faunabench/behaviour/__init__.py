"""What each animal did: trajectories, measures and pictures, from tracks."""
