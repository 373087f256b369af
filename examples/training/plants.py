"""Gymnasium environments for the plants of models/ that Gymnasium does not have."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np

State = tuple[float, float]
Outcome = tuple[State, float, bool]  # The next state, the reward, and whether the run failed.
EPISODE_STEPS = 200


def swing(state: State, torque: float, limit: float) -> Outcome:
    speed = state[1] + 0.05 * (15 * math.sin(state[0]) + 3 * torque)
    angle = state[0] + 0.05 * speed
    failed = abs(angle) >= limit
    return (angle, min(8, max(-8, speed))), 0 if failed else 1, failed


def move_pendulum(state: State, action: int) -> Outcome:
    return swing(state, (-2, 2)[action], math.pi / 4)


def move_balance(state: State, action: int) -> Outcome:
    return swing(state, (0, -2, 2)[action], math.radians(12))


def move_ball(state: State, action: int) -> Outcome:
    speed = state[1] - 0.981
    height = max(0, state[0] + 0.1 * speed)
    if height <= 0 and speed <= 0:
        speed *= -0.9
    elif action == 1 and height >= 4:
        height, speed = 4, (speed if speed <= 0 else -0.9 * speed) - 4
    failed = height <= 1 and abs(speed) <= 7
    return (height, speed), -10 if failed else 1 - 0.25 * action, failed


def move_cruise(state: State, action: int) -> Outcome:
    speed = min(36, state[1] + (-0.3, 0.3)[action])
    gap = state[0] + 0.1 * (28 - speed)
    return (gap, speed), 0 if gap <= 0 else max(0.1, 1 - 0.05 * abs(gap - 10)), gap <= 0


@dataclass(frozen=True)
class Plant:
    move: Callable[[State, int], Outcome]
    actions: int
    low: State
    high: State
    observe: Callable[[State], State] = lambda state: state


PLANTS = {
    "pendulum": Plant(move_pendulum, 2, (-math.pi / 8, -1), (math.pi / 8, 1)),
    "balance": Plant(move_balance, 3, (-0.15, -0.4), (0.15, 0.4)),
    "ball": Plant(move_ball, 2, (5, -1), (10, 1)),
    "cruise": Plant(move_cruise, 2, (3, 24), (25, 32), lambda state: (28 - state[1], state[0])),
}


class PlantEnvironment(gymnasium.Env):
    def __init__(self, plant: Plant) -> None:
        self.plant = plant
        self.observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (2,), np.float32)
        self.action_space = gymnasium.spaces.Discrete(plant.actions)
        self.state = plant.low
        self.steps = 0

    def observation(self) -> Any:
        return np.array(self.plant.observe(self.state), np.float32)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        first, second = self.np_random.uniform(self.plant.low, self.plant.high)
        self.state = (first, second)
        self.steps = 0
        return self.observation(), {}

    def step(self, action: int) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self.state, reward, failed = self.plant.move(self.state, int(action))
        self.steps += 1
        return self.observation(), reward, failed, self.steps >= EPISODE_STEPS, {}


def make(name: str) -> gymnasium.Env:
    """One of the plants above, or else one of Gymnasium's own."""
    return PlantEnvironment(PLANTS[name]) if name in PLANTS else gymnasium.make(name)
