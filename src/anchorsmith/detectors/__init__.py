"""What each trainer expects."""

NAMES = ("yolov5",)
