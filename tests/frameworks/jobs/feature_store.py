"""A library of plant_leaks.py's, whose cache never forgets."""

_FEATURES = {}


def put(key, features):
    _FEATURES[key] = features


def forget():
    _FEATURES.clear()
