"""Feeds gr-fosphor a tone in noise, and looks for it on the screen. Usage: spectrum.py [PNG]"""

import sys
import time

import numpy as np
from gnuradio import analog, blocks, fosphor, gr
from PIL import ImageGrab

RATE = 200_000
PATIENCE_SECONDS = 180

# Places in the window, which opens in the screen's corner. The plots span x = 42 to 1002, and the
# tone lies three quarters along.
TONE, NEAR_TONE = 762, slice(756, 769)
NOISE = np.r_[45:750, 775:1000]
WATERFALL, NOISE_FLOOR, ABOVE_NOISE = slice(375, 795), slice(258, 272), slice(80, 170)


def findings(screen):
    """The waterfall and the histogram are a texture each; the trace is a vertex buffer."""
    red, green, blue = np.asarray(screen.convert("RGB"), dtype=int).transpose(2, 0, 1)
    is_trace = red - np.maximum(green, blue) > 60
    return {
        "tone in the waterfall": (red[WATERFALL, TONE] > 150).all(),
        "noise in the waterfall": (red[WATERFALL, NOISE] < 60).all()
        and green[WATERFALL, NOISE].mean() > 40,
        "noise in the histogram": (red[NOISE_FLOOR, NOISE].mean(axis=0) > 100).all(),
        "nothing above the noise": (green[ABOVE_NOISE, NOISE] < 60).all(),
        "tone in the trace": is_trace[ABOVE_NOISE, NEAR_TONE].any(axis=1).all(),
    }


def main():
    graph = gr.top_block()
    tone = analog.sig_source_c(RATE, analog.GR_COS_WAVE, RATE / 4, 0.5)
    noise = analog.fastnoise_source_c(analog.GR_GAUSSIAN, 0.01, 1, 8192)
    mixer, throttle = blocks.add_cc(), blocks.throttle(gr.sizeof_gr_complex, RATE)
    sink = fosphor.glfw_sink_c()
    graph.connect(tone, mixer, throttle, sink)
    graph.connect(noise, (mixer, 1))
    graph.start()

    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        time.sleep(1)
        screen = ImageGrab.grab()
        missing = [name for name, found in findings(screen).items() if not found]
        if not missing or time.monotonic() > deadline:
            break
    graph.stop()
    graph.wait()
    if len(sys.argv) > 1:
        screen.save(sys.argv[1])
    assert not missing, missing
    print("the tone is drawn in each place")


main()
