"""Find the minimum of a convex function of many variables, or of a function of one."""

from collections import deque
from collections.abc import Callable, Sequence

import numpy as np

from gitvec.repos.analysis.numeric.sparse import Floats

Loss = Callable[[Floats], tuple[float, Floats]]
"""Gives a point's value and gradient."""

_MOST_STEPS, _MOST_TRIALS, _REMEMBERED = 1000, 50, 10
_FLAT = 1e-4
_DECREASE, _FLATTENING = 1e-3, 0.9
_GOLDEN = (5**0.5 - 1) / 2


def lbfgs(loss: Loss, point: Floats) -> Floats:
    """Descend from `point` by limited-memory BFGS (Nocedal and Wright, Numerical Optimization, section 7.2)."""
    value, gradient = loss(point)
    history: deque[tuple[Floats, Floats]] = deque(maxlen=_REMEMBERED)
    for _ in range(_MOST_STEPS):
        if np.abs(gradient).max() <= _FLAT:
            break
        direction = _newton_step(-gradient, history) if history else -gradient / np.linalg.norm(gradient)
        if not (found := _line_search(loss, point, direction, value, float(gradient @ direction))):
            break  # What is left to gain is less than the rounding of the value.
        step, value, next_gradient = found
        history.append((step, next_gradient - gradient))
        point, gradient = point + step, next_gradient
    return point


def _newton_step(direction: Floats, history: Sequence[tuple[Floats, Floats]]) -> Floats:
    """Divide by the curvature that the last steps, and the changes of the gradient along them, have shown."""
    shares = []
    for step, change in reversed(history):
        shares.append(step @ direction / (step @ change))
        direction = direction - shares[-1] * change
    step, change = history[-1]
    direction = direction * (step @ change / (change @ change))
    for step, change in history:
        direction = direction + (shares.pop() - change @ direction / (step @ change)) * step
    return direction


def _line_search(
    loss: Loss, point: Floats, direction: Floats, first_value: float, first_slope: float
) -> tuple[Floats, float, Floats] | None:
    """Find a step that lowers the value and flattens the slope (Wolfe's conditions). Add the loss at its end."""
    length, short, long = 1.0, 0.0, np.inf
    for _ in range(_MOST_TRIALS):
        value, gradient = loss(point + length * direction)
        slope = float(gradient @ direction)
        if value > first_value + _DECREASE * length * first_slope or slope > -_FLATTENING * first_slope:
            long = length
        elif slope < _FLATTENING * first_slope:
            short = length
        else:
            return length * direction, value, gradient
        if long == np.inf:
            length = 4 * length + 1
        elif slope <= first_slope:  # In a convex function, only rounding can do this.
            break
        else:
            guess = length * _lowest_share(value - first_value, length * first_slope, length * slope)
            length = float(np.clip(guess, 0.99 * short + 0.01 * long, (short + 2 * long) / 3))
    return None


def _lowest_share(rise: float, first_slope: float, last_slope: float) -> float:
    """Estimate where between 0 and 1 a curve is lowest, from a cubic and a parabola, as More and Thuente do."""
    bend = first_slope + last_slope - 3 * rise
    root = max(bend**2 - first_slope * last_slope, 0) ** 0.5
    cubic = 1 - (last_slope + root - bend) / (last_slope - first_slope + 2 * root)
    if rise > 0:
        return float(min(cubic, (cubic + first_slope / (first_slope - rise) / 2) / 2))
    return float(min(cubic, first_slope / (first_slope - last_slope)))


def golden_section(loss: Callable[[float], float], low: float, high: float) -> float:
    """Narrow the interval around the minimum by the golden ratio, until it is a millionth wide."""
    best = low + _GOLDEN * (high - low)
    least = loss(best)
    while abs(high - low) > 1e-6:  # `best` stays nearer to `high`, which may be the smaller end.
        other = low + _GOLDEN * (best - low)
        if (value := loss(other)) < least:
            high, best, least = best, other, value
        else:
            low, high = high, other
    return best
