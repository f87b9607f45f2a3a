"""Help for peers that delay or colour their output, which a plain SNR would punish."""

import numpy as np
from scipy.linalg import lstsq
from scipy.signal import correlate

TAPS = 32
LONGEST_DELAY = 0.1


def helped(peer, body, air, rate, *, clean):
    """Run a peer, then apply the delay and the 32-tap equaliser that best fit the clean speech."""
    output = np.asarray(peer(body, air, rate), np.float64)
    longest = round(LONGEST_DELAY * rate)
    delay = np.abs(correlate(np.pad(output, (0, longest)), clean, "valid")).argmax()
    padded = np.pad(output, (TAPS // 2, TAPS // 2 + longest))[delay:]
    shifts = np.lib.stride_tricks.sliding_window_view(padded, TAPS)[: len(clean)].copy()
    return shifts @ lstsq(shifts.T @ shifts, shifts.T @ clean)[0]
