"""What the pixels say about detections: appearance and the camera's motion."""
