"""YOLOv8 and YOLOX, on the networks and losses of mmyolo."""
