import numpy as np


def vectors_of(results):
    return np.array([result.vector for result in results])
