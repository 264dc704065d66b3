"""Drawing scenes, in a window or into a file. Nothing here needs torch."""

import os

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
