GOOD = '''"""Distance to the nearest training window."""
import numpy as np

def score(train, test):
    cut = lambda x: np.lib.stride_tricks.sliding_window_view(x[:, 0], 7)
    gaps = np.abs(cut(np.pad(test, ((3, 3), (0, 0)), "edge"))[:, None] - cut(train))
    return gaps.sum(axis=2).min(axis=1)
'''
POOR = '"""The row\'s number."""\ndef score(train, test):\n    return range(len(test))\n'
LEAKY = "def score(train, test):\n    print(train)\n    raise ValueError(train[:3].tolist())\n"
