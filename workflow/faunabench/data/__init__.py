"""File formats, video, splits and simulated scenes. Nothing past here knows a format."""
