#!/usr/bin/env python3
"""From training to a map: trains a cart-pole policy, exports it, and has Smalto verify it."""

import argparse
import json
import subprocess
from pathlib import Path

import torch
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env

# Gymnasium's CartPole-v1, with a motor that now and then repeats its push. The map covers the
# pole's angle and speed, with the cart at rest in the middle.
MODEL = {
    "name": "my_cartpole",
    "constants": {"g": 9.8, "mass": 1.1, "pole": 0.1, "length": 0.5, "dt": 0.02, "p": 0.1},
    "initial": {"x": 0, "v": 0, "theta": [-0.2, 0.2], "omega": [-1.5, 1.5]},
    "controller": {
        "network": "policy.onnx",
        "inputs": ["x", "v", "theta", "omega"],
        "select": "argmax",
    },
    "actions": [{"name": "left", "set": {"force": -10}}, {"name": "right", "set": {"force": 10}}],
    "faults": [{"kind": "twice", "probability": "p"}],
    "let": {
        "push": "(force + pole * length * omega^2 * sin(theta)) / mass",
        "inertia": "length * (4/3 - pole * cos(theta)^2 / mass)",
        "alpha": "(g * sin(theta) - cos(theta) * push) / inertia",
    },
    "next": {
        "x": "x + dt * v",
        "v": "v + dt * (push - pole * length * alpha * cos(theta) / mass)",
        "theta": "theta + dt * omega",
        "omega": "omega + dt * alpha",
    },
    "fail": "abs(x) > 2.4 || abs(theta) > 12 * pi / 180",
    "horizon": 6,
    "threshold": 0.01,
}


def train(steps: int) -> PPO:
    environments = make_vec_env("CartPole-v1", n_envs=16, seed=0)
    agent = PPO(
        "MlpPolicy",
        environments,
        n_steps=128,
        batch_size=256,
        learning_rate=1e-3,
        gamma=0.98,
        gae_lambda=0.9,
        seed=0,
        device="cpu",
    )
    return agent.learn(steps)


def export(agent: PPO, path: Path) -> None:
    """Saves the actor alone: a state goes in, and a score for each action comes out."""
    actor = torch.nn.Sequential(agent.policy.mlp_extractor.policy_net, agent.policy.action_net)
    torch.onnx.export(actor.eval(), (torch.zeros(1, 4),), path, external_data=False, verbose=False)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the folder for the policy, the model and the map")
    parser.add_argument("--steps", type=int, default=60_000, help="how long to train")
    parser.add_argument("--smalto", default="smalto", help="the program, if it is not installed")
    arguments = parser.parse_args()

    torch.set_num_threads(1)
    arguments.out.mkdir(parents=True, exist_ok=True)
    export(train(arguments.steps), arguments.out / "policy.onnx")
    model = arguments.out / "model.json"
    model.write_text(json.dumps(MODEL, indent=2) + "\n")
    command = [arguments.smalto, "verify", model, "--out", arguments.out]
    return subprocess.run(command, check=False).returncode


if __name__ == "__main__":
    raise SystemExit(main())
