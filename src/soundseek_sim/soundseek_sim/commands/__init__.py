"""The simulator's commands."""

from soundseek.cli import Commands
from soundseek_sim.commands import bench_navigation, bench_stopping, demo, generate, train


def register(commands: Commands) -> None:
    train.register(commands)
    demo.register(commands)
    generate.register(commands)
    bench_navigation.register(commands)
    bench_stopping.register(commands)
